import { usd } from '../model/figures';
import { SECOND, formatSpan } from '../model/time';
import type { Machine } from '../state/machine';
import type { Action, Note } from '../state/messages';
import { hardwareKey, type Estimate } from '../state/track-record';
import { minuteOf, oneLine } from './words';

interface Performance {
  machines: readonly Pick<
    Machine,
    'machine_id' | 'results' | 'ban' | 'failures' | 'last_failure'
  >[];
  notes: readonly Note[];
  actions: readonly Omit<Action, 'key' | 'settled_at'>[];
}

const ACTIONS_SHOWN = 10;

/** Markdown: what each machine has done, what was noted about it, and the agent's last actions. */
export function performanceReport({ machines, notes, actions }: Performance): string {
  return [
    '# Machine performance',
    'Rates are proofs per hour, as means in which recent results weigh more. Times are UTC.',
    table(
      ['Machine', 'GPUs', 'Benchmark', 'Best', 'Real work', 'Boot', 'Failures', 'Banned'],
      machines.toSorted((a, b) => bestOf(b) - bestOf(a)).flatMap(machineRows),
    ),
    '## Notes',
    table(
      ['Machine', 'Time', 'Author', 'Note'],
      newestFirst(notes).map(({ machine_id, created_at, author, note }) => [
        String(machine_id),
        minuteOf(created_at),
        author,
        note,
      ]),
    ),
    '## Recent actions',
    table(
      ['Id', 'Time', 'Action', 'Status', 'Reason'],
      newestFirst(actions).slice(0, ACTIONS_SHOWN).map(actionRow),
    ),
  ]
    .join('\n\n')
    .concat('\n');
}

/** "launch offer 12 (RTX 4090, $0.40/h)" */
export function actionInWords(
  action: Pick<Action, 'kind' | 'offer_id' | 'uuid' | 'machine_id' | 'gpu_name' | 'dph' | 'bid'>,
): string {
  const { kind, offer_id, uuid, machine_id, gpu_name, dph, bid } = action;
  if (kind === 'ban') return `ban machine ${machine_id ?? '?'}`;
  const target = kind === 'launch' ? `offer ${offer_id ?? '?'}` : (uuid ?? '?');
  const price = dph === null ? '' : ` (${oneLine(gpu_name ?? 'unknown GPU', 30)}, ${usd(dph)}/h)`;
  if (bid === undefined) return `${kind.replace('_', ' ')} ${target}${price}`;
  return kind === 'raise_bid'
    ? `raise the bid of ${target} to $${bid}${price}`
    : `launch ${target} with a bid of $${bid}${price}`;
}

type Listed = Performance['machines'][number];

const newestFirst = <T extends { id: number }>(rows: readonly T[]): T[] =>
  rows.toSorted((a, b) => b.id - a.id);

const bestOf = ({ results }: Listed): number =>
  Math.max(0, ...Object.values(results).map(({ best_rate }) => best_rate ?? 0));

const shown = ({ mean, weight }: Estimate, format = (rate: number) => rate.toFixed(1)): string =>
  weight > 0 ? format(mean) : '';

function machineRows({ machine_id, results, failures, last_failure, ban }: Listed): string[][] {
  const latest = last_failure ? ` (${last_failure.cause}, ${minuteOf(last_failure.at)})` : '';
  const standing = [`${failures}${latest}`, ban ? `by the ${ban.actor}: ${ban.reason}` : ''];
  const measured = Object.values(results).map((result) => [
    hardwareKey(result),
    shown(result.rate),
    result.best_rate?.toFixed(1) ?? '',
    shown(result.real_rate),
    shown(result.boot_s, (seconds) => formatSpan(seconds * SECOND)),
  ]);
  const rows = measured.length > 0 ? measured : [['', '', '', '', '']];
  return rows.map((figures) => [machine_id, ...figures, ...standing]);
}

const actionRow = (action: Performance['actions'][number]): string[] => [
  String(action.id),
  minuteOf(action.created_at),
  actionInWords(action),
  action.refusal ? `refused: ${action.refusal.message}` : action.status,
  action.reason,
];

function table(head: string[], rows: string[][]): string {
  if (rows.length === 0) return 'None yet.';
  const escaped = (cell: string) => oneLine(cell).replace(/[\\|<>[\]`]/g, '\\$&');
  return [head, head.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map(escaped).join(' | ')} |`)
    .join('\n');
}
