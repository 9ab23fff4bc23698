import { Ban, StickyNote, Undo2 } from 'lucide-react';
import { useState } from 'react';
import { useCommand } from '../../api/queries';
import { api, useIsAdmin } from '../../api/session';
import { plural } from '../../format/figures';
import { IconButton } from '../../ui/button';
import { Dialog, openDialog } from '../../ui/dialog';
import { Loaded, Notice } from '../../ui/feedback';
import { Field } from '../../ui/fields';
import { InstanceList } from '../fleet/commands';
import { isLive } from '../fleet/states';
import { useFleet } from '../fleet/use-fleet';

type MachineId = number | string;

export function MachineButtons({ machineId, banned }: { machineId: MachineId; banned: boolean }) {
  const unban = useCommand(
    (client) => client.unban({ id: machineId }),
    `Machine ${machineId} may be rented again.`,
  );
  if (!useIsAdmin()) return null;
  return (
    <>
      <IconButton
        label={`Add a note on machine ${machineId}`}
        icon={StickyNote}
        onClick={() => openDialog(<NoteDialog machineId={machineId} />)}
      />
      {banned ? (
        <IconButton label={`Lift the ban on machine ${machineId}`} icon={Undo2} {...unban} />
      ) : (
        <IconButton
          label={`Ban machine ${machineId}`}
          icon={Ban}
          onClick={() => openDialog(<BanDialog machineId={machineId} />)}
        />
      )}
    </>
  );
}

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
    const toll = killed.length > 0 ? `, and killed ${plural(killed.length, 'worker')}` : '';
    return `Banned machine ${machine.id}${toll}.`;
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
