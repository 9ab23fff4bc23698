import type { Demand, ProverResult } from '../model/demand';
import { instanceLabelled, instanceRenting, type Fleet } from '../state/fleet';
import type { Instance } from '../state/instance';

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
