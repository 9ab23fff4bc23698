import type { Client, Comparison } from '@drover/api';
import { plural, usd } from '@drover/fleet';
import type { Command } from 'commander';
import { command, type JsonOption, type Result } from '../../terminal/command';
import { confirm, YES, type YesOption } from '../../terminal/confirm';
import { timestamp, shortUuid } from '../../terminal/format';
import { print, type Line } from '../../terminal/output';
import { tableOr } from '../../terminal/table';
import { withApi } from '../../client/connect';

export const confirmCommand = (): Command =>
  command('confirm', 'Show how the log and the account differ, then unfreeze the fleet', 'confirm')
    .option(...YES)
    .action(withApi(unfreeze));

async function unfreeze(api: Client, options: YesOption & JsonOption): Promise<Result> {
  const comparison = await api.comparison();
  if (comparison.frozen === null) {
    return { json: { ok: true, was_frozen: false }, text: ['The fleet is not frozen.'] };
  }
  if (!options.json) print(linesOf(comparison));
  await confirm(options, () => 'Is this the only Drover that runs this fleet?');
  const confirmed = await api.confirm();
  const { mode } = await api.config();
  return {
    json: { ...confirmed, was_frozen: true, ...comparison },
    text: [`Drover rents and destroys again. The mode is ${mode}.`],
  };
}

const linesOf = ({ frozen, total_dph, listed_at, matching, differences }: Comparison): Line[] => [
  `The fleet is frozen: ${frozen ?? ''}. It costs ${usd(total_dph)} an hour.`,
  listed_at === null
    ? 'The account cannot be read, so how it differs from the log is unknown.'
    : `The log and the account of ${timestamp(listed_at)} agree on ${plural(matching, 'rental')}.`,
  '',
  ...tableOr('No difference is known.', differences, [
    { title: 'rental', cell: ({ vast_id }) => vast_id },
    { title: 'uuid', cell: ({ uuid }) => uuid && shortUuid(uuid) },
    { title: 'difference', cell: ({ text }) => text },
  ]),
  '',
  "A rental that began and ended outside this log is in neither. Only vast.ai's invoice shows it.",
];
