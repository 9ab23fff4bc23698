import { CAUSE_IN_WORDS, runbook, Severity, type Settings } from '@drover/fleet';
import type { Plan } from '@drover/planner';
import { z } from 'zod';
import type { Diagnoser } from '../diagnosis/diagnoser';
import { defineTool, type Tool } from '../model/tool';
import type { FleetAccess } from '../ports';
import { demandView, fleetView, offersView } from '../prompt/views';
import type { RunCommands } from './commands';
import { isEmpty, type Proposer } from './proposer';

const INSTANCES_SHOWN = 30;

const id = z.preprocess(
  (value) => (typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value),
  z.number().int().positive(),
);
/** Small models fill in every field, with null or 0 for what they mean to leave out. */
const bid = z.preprocess((value) => {
  const figure = typeof value === 'string' ? Number(value) : value;
  return figure === null || figure === 0 ? undefined : figure;
}, z.number().positive().optional());
const uuid = z.string().regex(/^[\w-]{1,64}$/, 'must be the whole uuid of an instance');
const match = z.preprocess((value) => value ?? undefined, z.coerce.string().optional());
const words = z.string().trim().min(1).max(1000);

export interface ToolDeps {
  access: FleetAccess;
  proposer: Proposer;
  diagnoser: Diagnoser;
  commands: RunCommands;
  /** Plans afresh, for the model to carry out. */
  takePlan: () => Promise<Plan>;
}

/** They change nothing, so a viewer may call them. */
export const READING_TOOLS = ['get_fleet', 'get_demand', 'list_offers', 'get_docs'];

/** The same names and words in every run, so that a server can cache them. */
export function toolsFor(deps: ToolDeps, { bids }: Settings): Tool[] {
  const { access, proposer, diagnoser, commands, takePlan } = deps;
  const mayBid = bids === 'auto';
  return [
    defineTool(
      'get_fleet',
      'Capacity, budget and instances, now. Give match for only those whose line holds that text.',
      { match },
      async (call) => fleetView(await access.observe(), INSTANCES_SHOWN, call.match).join('\n'),
    ),
    defineTool('get_demand', 'The proof queue, now.', {}, async () =>
      demandView(await access.observe()),
    ),
    defineTool('list_offers', 'Offers that you may rent, best value first.', {}, async () => {
      const [situation, listed] = await Promise.all([access.observe(), access.offers()]);
      if (listed.status !== 'listed') return `The search failed: ${listed.reason}`;
      return offersView(situation, proposer.stillOffered(listed.offers, situation));
    }),
    defineTool('get_docs', 'The runbook.', {}, async () =>
      runbook((await access.observe()).fleet.runbook),
    ),
    defineTool(
      'apply_plan',
      "Carry out the planner's proposal.",
      { reason: words },
      async (call) => {
        const plan = await takePlan();
        if (isEmpty(plan)) return plan.explanation;
        // A later plan of this run must know that this one began a replacement or a trial.
        proposer.remember(plan);
        return commands.apply(plan, call.reason);
      },
    ),
    defineTool(
      'launch_instance',
      mayBid ? 'Rent one offer. Give bid only to bid.' : 'Rent one offer.',
      // A small model fills in any field that it is shown. A bid that it sends anyway is refused.
      { offer_id: id, bid: bid.meta({ hidden: !mayBid }), reason: words },
      (call) => commands.launch(call.offer_id, call.reason, call.bid),
    ),
    defineTool(
      'stop_instance',
      'Drain and destroy one instance.',
      { uuid, reason: words },
      (call) => commands.stop(call.uuid, call.reason),
    ),
    defineTool(
      'diagnose_instance',
      'Find out what ails an instance.',
      { uuid },
      async (call, signal) => {
        const finding = await diagnoser.diagnose(call.uuid, signal);
        // Its evidence and advice derive from the host's text, so only the cause is passed on.
        return finding
          ? `${finding.cause}: ${CAUSE_IN_WORDS[finding.cause]}.`
          : `No instance has the uuid ${call.uuid}.`;
      },
    ),
    defineTool(
      'add_note',
      'Remember a fact about a machine.',
      { machine_id: id, note: words },
      (call) => commands.note(call.machine_id, call.note),
    ),
    defineTool(
      'ban_machine',
      'Never rent this machine again.',
      { machine_id: id, reason: words },
      (call) => commands.ban(call.machine_id, call.reason),
    ),
    defineTool('send_alert', 'Call a person.', { severity: Severity, message: words }, (call) =>
      commands.alert(call.severity, call.message),
    ),
  ];
}
