import { newEvent, type NewEvent } from '../../events';
import type { Demand, ProverResult } from '../../model/demand';
import { SECOND } from '../../model/time';
import { freshDemand } from '../../observed/observed';
import type { Fleet } from '../../state/fleet';
import type { Instance } from '../../state/instance';
import { problem, type Concern } from '../alerts';
import { inTurn, type Context } from '../decision';
import { takeOutOfService } from '../dispatch/blame';

const FAILING = "it fails Curio's tasks one after another, while other nodes prove theirs";

/** Records what Curio's history shows of the fleet's workers, and ends those that only fail. */
export function watchCurioNodes(fleet: Fleet, context: Context): NewEvent[] {
  const demand = freshDemand(context.observed, fleet.settings, context.now);
  const steps = (demand?.provers ?? []).flatMap((node) => {
    const instance = fleet.instances.get(node.unrecorded?.uuid ?? '');
    const results = instance && unrecordedOf(instance, node);
    if (!demand || !instance || !results) return [];
    const { uuid, machine_id, gpu_name, num_gpus, node_tally } = instance;
    const fails = node.failing && results.failed > 0 && isAnyProving(demand);
    const age = context.now - (node_tally?.period?.until ?? -Infinity);
    const isDue = instance.state !== 'running' || age >= fleet.settings.usage_interval_s * SECOND;
    if (!fails && !isDue) return [];
    const data = { actor: 'controller', machine_id, gpu_name, num_gpus, ...results } as const;
    return [
      () => [newEvent('drover.instance.results', uuid, data)],
      (current: Fleet) =>
        fails
          ? takeOutOfService(current, uuid, { cause: 'unhealthy', reason: FAILING }, context)
          : [],
    ];
  });
  return inTurn(fleet, context.now, steps);
}

/** The node's latest results, unless the log has gone past the point that they count from. */
export function unrecordedOf({ node_tally }: Instance, { unrecorded }: ProverResult) {
  if (!unrecorded) return null;
  const { uuid, after, ...results } = unrecorded;
  return after === (node_tally?.period?.id ?? null) ? results : null;
}

const isAnyProving = ({ provers = [] }: Demand): boolean =>
  provers.some(({ completed, failing }) => completed > 0 && !failing);

/** If none succeeds, the tasks or the set-up are at fault, and another machine would fail too. */
export const nodesFailing: Concern = (fleet, { observed, now }) => {
  const demand = freshDemand(observed, fleet.settings, now);
  if (!demand) return 'unknown';
  const failing = demand.provers?.filter(({ failing, alive }) => failing && alive) ?? [];
  return (
    failing.length > 0 &&
    !isAnyProving(demand) &&
    problem(
      `Curio's provers (${failing.length}) fail one task after another, and none succeeds, so no ` +
        "machine is blamed. Read the errors in Curio's task history.",
    )
  );
};
