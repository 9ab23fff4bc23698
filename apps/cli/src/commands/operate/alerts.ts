import type { AlertView, AlertWithRemedy, Client } from '@drover/api';
import { linkOn } from '@drover/fleet';
import type { Command } from 'commander';
import { operatorConfig, withApi } from '../../client/connect';
import { wholeNumbers } from '../../terminal/arguments';
import { command, Failure, type Result } from '../../terminal/command';
import { timestamp } from '../../terminal/format';
import { colors, Styled, type Line } from '../../terminal/output';
import { tableOr } from '../../terminal/table';

const COLORS = { info: colors.dim, warning: colors.yellow, critical: colors.red };

export const alertsCommand = (): Command =>
  command('alerts', 'List the open alerts, or acknowledge some', 'alerts', 'alerts ack 3')
    .option('--cleared', 'also list those that are over')
    .action(withApi(list))
    .addCommand(
      command('ack', 'Say that you have seen alerts', 'alerts ack 3 4', 'alerts ack --all')
        .argument('[id...]', "the alerts' ids", wholeNumbers)
        .option('--all', 'every open alert')
        .action(withApi(acknowledge)),
    );

async function list(api: Client, { cleared }: { cleared?: boolean }): Promise<Result> {
  const json = await api.alerts({ include: cleared ? 'cleared' : undefined });
  const text = tableOr('No open alerts.', json.alerts, [
    { title: 'id', cell: ({ id }) => id },
    { title: 'severity', cell: ({ severity }) => Styled.of(severity, COLORS[severity]) },
    { title: 'raised', cell: ({ raised_at }) => timestamp(raised_at) },
    { title: 'state', cell: stateOf },
    { title: 'message', cell: ({ message }) => message },
  ]);
  return { json, text: [...text, ...nextSteps(json.alerts)] };
}

/** Once for each kind that is open. */
function nextSteps(alerts: AlertWithRemedy[]): Line[] {
  const { DROVER_URL } = operatorConfig();
  const open = alerts.filter(({ cleared_at }) => !cleared_at);
  const remedies = new Map(open.map(({ remedy }) => [remedy.path, remedy]));
  return [...remedies.values()].flatMap(({ next, path }) => {
    const ids = open.filter(({ remedy }) => remedy.path === path).map(({ id }) => id);
    return [
      '',
      `Next, for ${ids.join(', ')}: ${next}`,
      Styled.of(linkOn(DROVER_URL, path), colors.dim),
    ];
  });
}

function stateOf({ cleared_at, acked }: AlertView): string {
  if (cleared_at) return 'cleared';
  return acked ? 'acked' : 'new';
}

async function acknowledge(api: Client, ids: number[], { all = false }): Promise<Result> {
  if (all === ids.length > 0) throw new Failure('usage', "Give the alerts' ids, or --all.");
  const unread = async () =>
    (await api.alerts()).alerts.filter(({ acked }) => !acked).map(({ id }) => id);
  const acked = all ? await unread() : ids;
  for (const id of acked) await api.ackAlert({ id });
  return {
    json: { ok: true, acked },
    text: [acked.length > 0 ? `Acknowledged ${acked.join(', ')}.` : 'No alert is new.'],
  };
}
