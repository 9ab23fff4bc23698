import { workerAt, type Fleet, type ProverResult } from '@drover/fleet';
import { UNRECORDED } from './history';
import type { Prover } from './provers';
import type { Snapshot } from './snapshot';

/** Gives each node that is one of the fleet's workers the results that the log lacks. */
export async function withUnrecorded(
  snapshot: Snapshot,
  provers: Prover[],
  fleet: Fleet,
): Promise<ProverResult[]> {
  const workers = provers.flatMap((node) => {
    const worker = workerAt(fleet, node);
    if (!worker?.runner_id || worker.jobs) return [];
    return { ...node, uuid: worker.uuid, after: worker.node_tally?.period?.id ?? null };
  });
  const columns = [
    workers.map(({ address }) => address),
    workers.map(({ uuid }) => uuid),
    workers.map(({ after }) => after ?? '0'),
  ];
  const rows = workers.length > 0 ? await snapshot.rowsIfReadable(UNRECORDED, columns) : null;

  // A node that came back on another port is listed twice. The live one speaks for both.
  const speakers = new Map(
    workers.toSorted((a, b) => Number(a.alive) - Number(b.alive)).map((one) => [one.uuid, one]),
  );
  const unrecorded = new Map(
    rows?.map((row) => {
      const { address, after = null } = speakers.get(row.uuid) ?? {};
      return [address, { ...row, after, traffic_gb: 0 }];
    }),
  );
  return provers.map(({ address, ...node }) => ({ ...node, unrecorded: unrecorded.get(address) }));
}
