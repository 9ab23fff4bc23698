import { z } from 'zod';
import { fact, ImportedInstance, ImportedMachine, type Fact } from '../../events';
import { claimedVastId } from '../../model/labels';
import { rfc3339, type Instant } from '../../model/time';
import { instanceLabelled, instanceRenting, isKnown, type Fleet } from '../../state/fleet';
import { answer, inTurn, rule } from '../decision';
import * as field from '../fields';
import { aboutRental } from '../transitions';

const InstanceRow = ImportedInstance.extend({ uuid: field.uuid });
const MachineRow = ImportedMachine.extend({ machine_id: field.machineId });

/** One batch of vast-manager's database. What was imported before is left alone. */
export const importRows = rule(
  z.object({
    last_runner_id: z.number().int().nonnegative().default(0),
    instances: z.array(InstanceRow).max(500).default([]),
    machines: z.array(MachineRow).max(500).default([]),
  }),
  (fleet, { last_runner_id, instances, machines }, { now }) => {
    const facts = inTurn(fleet, now, [
      (current) => reserveRunnerIds(current, last_runner_id),
      ...machines.map((row) => (current: Fleet) => importMachine(current, row)),
      ...instances.map((row) => (current: Fleet) => importInstance(current, row, now)),
    ]);
    const count = (type: Fact['type']) => facts.filter((made) => made.type === type).length;
    return answer(
      { instances: count('drover.instance.imported'), machines: count('drover.machine.imported') },
      ...facts,
    );
  },
);

const reserveRunnerIds = (fleet: Fleet, last: number): Fact[] =>
  last > fleet.last_runner_id
    ? [fact('drover.fleet.runner_ids_reserved', 'fleet', { actor: 'import', last })]
    : [];

const importMachine = (fleet: Fleet, row: z.infer<typeof MachineRow>): Fact[] =>
  fleet.machines.get(row.machine_id)?.imported
    ? []
    : [fact('drover.machine.imported', row.machine_id, { actor: 'import', ...row })];

function importInstance(
  fleet: Fleet,
  { uuid, ...row }: z.infer<typeof InstanceRow>,
  now: Instant,
): Fact[] {
  if (isKnown(fleet, uuid)) return [];
  const { label, rental } = row;
  const twin =
    instanceLabelled(fleet, label) ??
    instanceRenting(fleet, rental?.vast_id ?? claimedVastId(label));
  // One rental is one live record, so the row of a worker that is here already is history.
  const kill =
    row.state === 'killed' || twin
      ? (row.kill ?? {
          at: rfc3339(now),
          cause: 'manual' as const,
          reason: twin ? `its worker is now ${twin.uuid}` : 'killed in vast-manager',
        })
      : null;
  const actor = 'import' as const;
  const bare = { actor, label, machine_id: null, gpu_name: null, num_gpus: null, dph: 0 };
  return [
    fact('drover.instance.imported', uuid, {
      ...(rental ? aboutRental(bare, rental) : bare),
      ...row,
      kill,
      state: kill ? 'killed' : row.state,
    }),
  ];
}
