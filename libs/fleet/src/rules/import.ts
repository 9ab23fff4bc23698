import { z } from 'zod';
import { answer, inTurn, rule } from '../decision';
import { ImportedInstance, ImportedMachine, newEvent, type NewEvent } from '../events';
import * as field from '../model/fields';
import { claimedVastId } from '../model/rental';
import { rfc3339, type Instant } from '../model/time';
import { instanceLabelled, instanceRenting, isKnown, type Fleet } from '../state/fleet';
import { blankMachine } from '../state/machine';
import { hardwareKey } from '../state/track-record';
import { aboutLabel, aboutRental } from '../transitions';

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
    const events = inTurn(fleet, now, [
      (current) => reserveRunnerIds(current, last_runner_id),
      ...machines.map((row) => (current: Fleet) => importMachine(current, row)),
      ...instances.map((row) => (current: Fleet) => importInstance(current, row, now)),
    ]);
    const added = events.filter((made) => made.type === 'drover.instance.imported');
    const learnt = events.filter((made) => made.type === 'drover.machine.imported');
    const reply = {
      instances: added.length,
      bad_hosts: learnt.filter(({ data }) => data.ban).length,
      host_perf: learnt.flatMap(({ data }) => data.results).length,
      remarks: added.flatMap((made) => clashes(fleet, made, instances)),
    };
    return answer(reply, ...events);
  },
);

function clashes(
  fleet: Fleet,
  { subject, data }: NewEvent<'drover.instance.imported'>,
  rows: z.infer<typeof InstanceRow>[],
): string[] {
  if (rows.find(({ uuid }) => uuid === subject)?.state === 'killed') return [];
  if (data.kill) return [`${subject} is imported as killed: ${data.kill.reason}`];
  const other = fleet.instances.find(({ runner_id }) => runner_id === data.runner_id);
  return other ? [`${subject} shares the runner id ${data.runner_id} with ${other.uuid}`] : [];
}

const reserveRunnerIds = (fleet: Fleet, last: number): NewEvent[] =>
  last > fleet.last_runner_id
    ? [newEvent('drover.fleet.runner_ids_reserved', 'fleet', { actor: 'import', last })]
    : [];

/** A later copy of the file adds what is new in it, and never undoes an operator's unban. */
function importMachine(fleet: Fleet, row: z.infer<typeof MachineRow>): NewEvent[] {
  const { machine_id } = row;
  const known = fleet.machines.get(machine_id) ?? blankMachine(machine_id);
  const ban = row.ban && Date.parse(row.ban.at) > (known.imported_ban_at ?? -1) ? row.ban : null;
  const results = row.results.filter(
    (result) => result.bench_rate > (known.results[hardwareKey(result)]?.best_rate ?? -1),
  );
  if (!ban && results.length === 0) return [];
  return [
    newEvent('drover.machine.imported', machine_id, { actor: 'import', machine_id, ban, results }),
  ];
}

function importInstance(
  fleet: Fleet,
  { uuid, ...row }: z.infer<typeof InstanceRow>,
  now: Instant,
): NewEvent[] {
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
  const bare = aboutLabel(label, 'import');
  return [
    newEvent('drover.instance.imported', uuid, {
      ...(rental ? aboutRental(bare, rental) : bare),
      ...row,
      kill,
      state: kill ? 'killed' : row.state,
    }),
  ];
}
