import type { Offer } from '@drover/fleet';
import { plan, type Memory, type Plan } from '@drover/planner';
import { planInput } from './plan-input';
import { launchBlock, type Scene } from './scene';

/**
 * The planner's proposal for a scene. Pass no offers first, and when the plan `wants_offers`,
 * search and ask again with the same memory.
 */
export function advise(scene: Scene, offers: readonly Offer[] | null, memory: Memory | null): Plan {
  const proposal = plan(planInput(scene, offers, memory));
  const block = launchBlock(scene);
  return block ? { ...proposal, explanation: `${proposal.explanation} ${block}` } : proposal;
}
