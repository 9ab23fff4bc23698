import { asksFirst, REJECTION_LASTS, type Offer } from '@drover/fleet';
import { plan, type Memory, type Plan, type PlanInput } from '@drover/planner';
import { planInput } from './plan-input';
import { launchBlock, type Scene } from './scene';

/**
 * The planner's proposal for a scene. Pass no offers first, and when the plan `wants_offers`,
 * search and ask again with the same memory.
 */
export function advise(scene: Scene, offers: readonly Offer[] | null, memory: Memory | null): Plan {
  const proposal = planWithout(rejectedLaunches(scene), planInput(scene, offers, memory));
  const block = launchBlock(scene);
  return block ? remarked(proposal, block) : proposal;
}

/** A rejected launch on the next machine of the list is the same question, asked again. */
function planWithout(rejected: number, input: PlanInput): Plan {
  const whole = plan(input);
  if (rejected === 0 || whole.launches.length === 0) return whole;
  const launches = Math.max(0, whole.launches.length - rejected);
  const rest = plan({ ...input, budget: { ...input.budget, launches } });
  return remarked(rest, 'What an operator rejected is left out for an hour.');
}

function rejectedLaunches({ fleet, now }: Scene): number {
  return fleet.desk.actions
    .filter(({ kind, status }) => kind === 'launch' && status === 'rejected')
    .filter(
      (action) => now - (action.settled_at ?? now) < REJECTION_LASTS && asksFirst(fleet, action),
    ).length;
}

const remarked = (proposal: Plan, remark: string): Plan => ({
  ...proposal,
  explanation: `${proposal.explanation} ${remark}`,
});
