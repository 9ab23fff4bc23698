import { workerAt, type Fleet, type ProverResult } from '@drover/fleet';
import { UNRECORDED, type Results } from './history';
import type { Machine } from './machines';
import type { Snapshot } from './snapshot';
import { total, type TaskGroup } from './tasks';

// Keeps a feed entry small, whatever the database holds.
const MOST_PROVERS = 1000;
const LONGEST_NAME = 100;

export type Prover = ProverResult & { address: string };

/** Each node that can prove, or did in the last hour. History knows a node only by its address. */
export function provers(
  machines: Machine[],
  results: Results[],
  running: TaskGroup[],
  callers: Machine[],
): Prover[] {
  const machineAt = new Map(machines.map((machine) => [machine.address, machine]));
  const resultsAt = new Map(results.map((row) => [row.address, row]));
  const owners = new Set(running.map((group) => group.owner_id));
  const proving = machines.filter(({ id, proves }) => proves || owners.has(id));
  const addresses = new Set([...proving.map(({ address }) => address), ...resultsAt.keys()]);
  // History credits them with what the dispatcher's workers have proved.
  for (const { address } of callers) addresses.delete(address);

  return [...addresses].slice(0, MOST_PROVERS).map((address) => {
    const machine = machineAt.get(address);
    const name = machine?.name?.trim() ? machine.name : address;
    const owned = running.filter((group) => group.owner_id === machine?.id);
    return {
      address,
      name: name.slice(0, LONGEST_NAME),
      vast_id: vastIdIn(name),
      completed: resultsAt.get(address)?.completed ?? 0,
      failed: resultsAt.get(address)?.failed ?? 0,
      running: total(owned, 'count'),
      cordoned: machine?.cordoned ?? false,
      alive: machine?.alive ?? false,
      failing: resultsAt.get(address)?.failing ?? false,
    };
  });
}

function vastIdIn(nodeName: string): number | null {
  const id = /(?<![A-Za-z\d])C\.(\d{1,15})(?!\d)/.exec(nodeName)?.[1];
  return id ? Number(id) : null;
}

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

  // A node that came back on another port is listed twice. The live one gets the results of both.
  const preferred = new Map(
    workers.toSorted((a, b) => Number(a.alive) - Number(b.alive)).map((one) => [one.uuid, one]),
  );
  const unrecorded = new Map(
    rows?.map((row) => {
      const { address, after = null } = preferred.get(row.uuid) ?? {};
      return [address, { ...row, after, traffic_gb: 0 }];
    }),
  );
  return provers.map(({ address, ...node }) => ({ ...node, unrecorded: unrecorded.get(address) }));
}
