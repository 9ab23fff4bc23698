import type { Query, Snapshot } from './snapshot';
import { PROOF_TYPES } from './tasks';

export interface Machine {
  id: number;
  address: string;
  alive: boolean;
  has_gpu: boolean;
  name: string | null;
  proves: boolean;
  cordoned: boolean;
}

// A node reports every minute. Curio itself takes 10 to 15 to free a dead node's tasks.
export const MACHINES: Query<Pick<Machine, 'id' | 'address' | 'alive' | 'has_gpu'>> = {
  about: 'which machines are alive (harmony_machines)',
  sql: `
    SELECT id, host_and_port AS address, last_contact > now() - interval '3 minutes' AS alive,
           gpu > 0 AS has_gpu
    FROM harmony_machines
    ORDER BY last_contact`,
};

export const CORDONS: Query<{ id: number }> = {
  about: 'which machines are cordoned (harmony_machines)',
  sql: 'SELECT id FROM harmony_machines WHERE unschedulable',
};

export const DETAILS: Query<{ id: number; name: string | null; tasks: string | null }> = {
  about: "the machines' names (harmony_machine_details)",
  sql: 'SELECT machine_id AS id, machine_name AS name, tasks FROM harmony_machine_details',
};

/** Every node that Curio still lists, the most recently heard last. */
export async function readMachines(snapshot: Snapshot): Promise<Machine[] | null> {
  const machines = await snapshot.rowsIfPresent(MACHINES);
  if (!machines) return null;
  const cordoned = new Set((await snapshot.rowsIfSupported(CORDONS))?.map(({ id }) => id));
  const details = new Map((await snapshot.rowsIfReadable(DETAILS))?.map((row) => [row.id, row]));

  return machines.map((machine) => {
    const { name = null, tasks } = details.get(machine.id) ?? {};
    const proves = PROOF_TYPES.some((type) => tasks?.split(',').includes(type));
    return { ...machine, name, proves, cordoned: cordoned.has(machine.id) };
  });
}
