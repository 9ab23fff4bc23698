import type { ProverResult } from '@drover/fleet';
import type { Results } from './history';
import type { Machine } from './machines';
import type { TaskGroup } from './tasks';
import { total } from './total';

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
