import { Ban, StickyNote, Undo2 } from 'lucide-react';
import { useState } from 'react';
import { endOfBilling } from '../../api/outcomes';
import { useCommand } from '../../api/queries';
import { api, useRole } from '../../api/session';
import { plural } from '../../format/figures';
import { Button, IconButton } from '../../ui/button';
import { Dialog, openDialog } from '../../ui/dialog';
import { Loaded, Notice } from '../../ui/feedback';
import { Field } from '../../ui/fields';
import { InstanceList } from '../fleet/commands';
import { isLive } from '../fleet/states';
import { useFleet } from '../fleet/use-fleet';

type MachineId = number | string;

/** Icons in a table's row, and `worded` where there is room. */
export function MachineButtons(props: { machineId: MachineId; banned: boolean; worded?: boolean }) {
  const { machineId, banned, worded } = props;
  const lift = useLiftBan(machineId);
  if (!useRole('operator')) return null;
  const note = {
    word: 'Add a note',
    tail: 'on machine',
    icon: StickyNote,
    onClick: () => openDialog(<NoteDialog machineId={machineId} />),
  };
  const ban = {
    word: 'Ban',
    tail: 'machine',
    icon: Ban,
    onClick: () => openDialog(<BanDialog machineId={machineId} />),
  };
  const unban = { word: 'Lift the ban', tail: 'on machine', icon: Undo2, ...lift };
  return [note, banned ? unban : ban].map(({ word, tail, ...button }, index) => {
    const label = `${word} ${tail} ${machineId}`;
    return worded ? (
      <Button key={index} small aria-label={label} {...button}>
        {word}
      </Button>
    ) : (
      <IconButton key={index} label={label} {...button} />
    );
  });
}

export const useLiftBan = (id: MachineId) =>
  useCommand((client) => client.unban({ id }), `Machine ${id} may be rented again.`);

/** Without a machine, the dialog asks for one. */
function useMachine(given?: MachineId) {
  const [typed, setTyped] = useState('');
  const field = given === undefined && (
    <Field
      label="Machine id"
      required
      pattern="\s*\d+\s*"
      inputMode="numeric"
      value={typed}
      onChange={setTyped}
    />
  );
  const name = given === undefined ? 'a machine' : `machine ${given}`;
  return { id: String(given ?? typed.trim()), field, name };
}

export function NoteDialog({ machineId }: { machineId?: MachineId }) {
  const machine = useMachine(machineId);
  const [note, setNote] = useState('');
  async function add() {
    await api().addNote({ machine_id: machine.id, note });
    return 'Note added.';
  }
  return (
    <Dialog title={`Note on ${machine.name}`} confirm="Add note" onConfirm={add}>
      {machine.field}
      <Field
        label="Note"
        hint="The agent reads it before it rents."
        rows={3}
        required
        maxLength={2000}
        value={note}
        onChange={setNote}
      />
    </Dialog>
  );
}

export function BanDialog({ machineId }: { machineId?: MachineId }) {
  const machine = useMachine(machineId);
  const [reason, setReason] = useState('');
  const fleet = useFleet();

  async function ban() {
    const { killed = [] } = await api().ban({ machine_id: machine.id, reason });
    const banned = `Banned machine ${machine.id}`;
    if (killed.length === 0) return `${banned}.`;
    return endOfBilling(`${banned}, and killed ${plural(killed.length, 'worker')}.`, killed);
  }

  return (
    <Dialog
      title={`Ban ${machine.name}?`}
      confirm="Ban"
      danger
      disabled={!fleet.data}
      onConfirm={ban}
    >
      <p>It is not rented again until you lift the ban.</p>
      {machine.field}
      <Loaded query={fleet}>
        {({ instances }) => {
          const doomed = instances.filter(
            (row) => isLive(row) && String(row.machine_id) === machine.id,
          );
          return (
            doomed.length > 0 && (
              <>
                <Notice tone="bad">
                  This destroys {plural(doomed.length, 'live worker')} at once.
                </Notice>
                <InstanceList rows={doomed} />
              </>
            )
          );
        }}
      </Loaded>
      <Field label="Reason (optional)" maxLength={2000} value={reason} onChange={setReason} />
    </Dialog>
  );
}
