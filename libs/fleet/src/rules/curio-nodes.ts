// Workers that are Curio nodes themselves, and are judged by Curio's history.
import { inTurn, type Context } from '../decision';
import { newEvent, type NewEvent } from '../events';
import type { Demand, ProverResult } from '../model/demand';
import { SECOND } from '../model/time';
import { freshDemand } from '../observed';
import { instanceLabelled, instanceRenting, type Fleet } from '../state/fleet';
import type { Instance } from '../state/instance';
import { problem, type AlertCheck } from './alerts';
import { takeOutOfService } from './suspensions';

type Node = Pick<ProverResult, 'name' | 'vast_id'>;

/** The worker that is this Curio node: by the rental in the node's name, or by its label. */
export const workerAt = (fleet: Fleet, { name, vast_id }: Node): Instance | undefined =>
  instanceRenting(fleet, vast_id) ??
  instanceLabelled(fleet, vast_id === null ? name : `C.${vast_id}`);

/** The cluster's provers that take work and are not this fleet's. */
export const outsideProvers = (fleet: Fleet, demand: Demand | null): ProverResult[] =>
  (demand?.provers ?? []).filter((node) => {
    const { alive, cordoned, completed, running, vast_id } = node;
    // Curio shows a rental that was just destroyed as alive for minutes.
    const isThere = alive && (vast_id === null || running > 0);
    return isThere && !cordoned && completed > 0 && !workerAt(fleet, node);
  });

const FAILING = "it fails Curio's tasks one after another, while other nodes prove theirs";

/** Records what Curio's history shows of the fleet's workers, and ends those that only fail. */
export function checkCurioNodes(fleet: Fleet, context: Context): NewEvent[] {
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
export const nodesFailing: AlertCheck = (fleet, { observed, now }) => {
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
