import type { Client, FleetRow } from '@drover/api';
import { useState } from 'react';
import { sendForEach } from '../../api/for-each';
import { endOfBilling } from '../../api/outcomes';
import { api, useRole } from '../../api/session';
import { dph, plural } from '../../format/figures';
import { dotted, gpus, nameOf } from '../../format/words';
import { Button } from '../../ui/button';
import { Dialog, openDialog } from '../../ui/dialog';
import { AMOUNT, Field } from '../../ui/fields';
import { Item } from '../../ui/layout';
import { BidDialog } from './bid';
import { isLive, StateBadge } from './states';

interface Command {
  verb: string;
  done: string;
  effect: string;
  /** It ends the rental, which is not done until vast.ai says so. */
  destroys?: boolean;
  asksHours?: boolean;
  fits: (row: FleetRow) => boolean;
  send: (
    client: Client,
    target: { uuid: string; reason?: string },
    hours: number,
  ) => Promise<unknown>;
}

const COMMANDS: Command[] = [
  {
    verb: 'Hold',
    done: 'Holding',
    effect: 'Its deadlines are suspended, so that you can debug it. It keeps billing.',
    asksHours: true,
    fits: (row) => isLive(row) && !row.held_until,
    send: (client, target, hours) => client.hold({ ...target, for_s: hours * 3600 }),
  },
  {
    verb: 'Release',
    done: 'Released',
    effect: 'Its deadlines start again.',
    fits: (row) => isLive(row) && row.held_until !== null,
    send: (client, target) => client.release(target),
  },
  {
    verb: 'Take back',
    done: 'Took back',
    effect: 'It takes work again.',
    fits: (row) => row.state === 'draining' || (isLive(row) && row.suspended !== null),
    send: (client, target) => client.takeBack(target),
  },
  {
    verb: 'Drain',
    done: 'Draining',
    effect: 'It finishes the work that it has, takes no more, and is then destroyed.',
    fits: (row) => row.state === 'running' && !row.outbid,
    send: (client, target) => client.drain(target),
  },
  {
    verb: 'Kill',
    done: 'Killed',
    effect: 'It is destroyed at once, and any proof in progress is lost. This cannot be undone.',
    destroys: true,
    fits: isLive,
    send: (client, target) => client.kill(target),
  },
];

/** A button for each command that fits any of the rows. */
export function CommandButtons({ rows, onDone }: { rows: FleetRow[]; onDone?: () => void }) {
  if (!useRole('operator')) return null;
  const [only] = rows.length === 1 ? rows : [];
  const buttons = COMMANDS.filter(({ fits }) => rows.some(fits)).map((command) => (
    <Button
      key={command.verb}
      variant={command.destroys ? 'danger' : undefined}
      onClick={() =>
        openDialog(
          <CommandDialog command={command} rows={rows.filter(command.fits)} onDone={onDone} />,
        )
      }
    >
      {command.verb}
    </Button>
  ));
  return (
    <>
      {only && only.bid !== null && isLive(only) && (
        <Button onClick={() => openDialog(<BidDialog row={only} />)}>Change bid</Button>
      )}
      {buttons}
    </>
  );
}

function CommandDialog(props: { command: Command; rows: FleetRow[]; onDone?: () => void }) {
  const { command, rows, onDone } = props;
  const [reason, setReason] = useState('');
  const [hours, setHours] = useState('4');
  const what = rows.length === 1 ? rows.map(nameOf).join() : plural(rows.length, 'instance');

  async function send() {
    await sendForEach(rows, nameOf, ({ uuid }) =>
      command.send(api(), { uuid, reason: reason.trim() || undefined }, Number(hours)),
    );
    onDone?.();
    const done = `${command.done} ${what}.`;
    const uuids = rows.map(({ uuid }) => uuid);
    return command.destroys ? endOfBilling(done, uuids) : done;
  }

  return (
    <Dialog
      title={`${command.verb} ${what}?`}
      confirm={command.verb}
      danger={command.destroys}
      onConfirm={send}
    >
      <p>{rows.length === 1 ? command.effect : `For each: ${command.effect}`}</p>
      <InstanceList rows={rows} />
      {command.asksHours && (
        <Field
          label="For"
          unit="hours"
          {...AMOUNT}
          required
          max={168}
          value={hours}
          onChange={setHours}
        />
      )}
      <Field label="Reason (optional)" value={reason} onChange={setReason} maxLength={2000} />
    </Dialog>
  );
}

export function InstanceList({ rows }: { rows: FleetRow[] }) {
  return (
    <ul className="items">
      {rows.map((row) => (
        <Item
          key={row.uuid}
          meta={dotted(gpus(row), dph(row.dph))}
          actions={<StateBadge row={row} />}
        >
          {nameOf(row)}
        </Item>
      ))}
    </ul>
  );
}
