import type { MachineView } from '@drover/api';
import { Ban, ShieldCheck } from 'lucide-react';
import { useApi } from '../../api/queries';
import { useRole } from '../../api/session';
import { plural } from '../../format/figures';
import { dateAndTime } from '../../format/times';
import { dotted, KILL_CAUSES } from '../../format/words';
import { Button } from '../../ui/button';
import { openDialog } from '../../ui/dialog';
import { Empty, Loaded } from '../../ui/feedback';
import { Card, Item } from '../../ui/layout';
import { BanDialog, useLiftBan } from './dialogs';
import { BanBadge } from './status';

export function Bans() {
  const ban = useRole('operator') && (
    <Button small icon={Ban} onClick={() => openDialog(<BanDialog />)}>
      Ban a machine
    </Button>
  );
  return (
    <Card title="Banned and skipped" flush actions={ban}>
      <Loaded query={useApi('machines')}>
        {({ machines }) => {
          const shunned = [
            ...machines.filter(({ ban }) => ban),
            ...machines.filter(({ ban, cooling_until }) => !ban && cooling_until),
          ];
          return shunned.length > 0 ? (
            <ul className="items">
              {shunned.map((machine) => (
                <BanItem key={machine.machine_id} {...machine} />
              ))}
            </ul>
          ) : (
            <Empty icon={ShieldCheck} title="No bans">
              A machine that fails is skipped for a day by itself. A ban lasts until you lift it.
            </Empty>
          );
        }}
      </Loaded>
    </Card>
  );
}

function BanItem({ machine_id, ban, cooling_until, failures, last_failure }: MachineView) {
  const lift = useLiftBan(machine_id);
  const why = ban
    ? dotted(ban.reason, `by the ${ban.actor}`, dateAndTime(ban.at))
    : dotted(
        last_failure && KILL_CAUSES[last_failure.cause],
        plural(failures, 'failure'),
        cooling_until && `until ${dateAndTime(cooling_until)}`,
      );
  return (
    <Item
      meta={why}
      actions={
        useRole('operator') && (
          <Button small {...lift}>
            Lift
          </Button>
        )
      }
    >
      Machine {machine_id} <BanBadge banned={ban !== null} skipped />
    </Item>
  );
}
