import { plural } from '@drover/fleet';
import type { Command } from 'commander';
import type { Check } from '../doctor/result';
import { action, command, EXIT, type Result } from '../terminal/command';
import { colors, Styled } from '../terminal/output';
import { table } from '../terminal/table';

const COLORS = {
  ok: colors.green,
  warning: colors.yellow,
  failed: colors.red,
  not_configured: colors.dim,
};

export const doctorCommand = (): Command =>
  command(
    'doctor',
    'Check NATS, the database, the public URL, vast.ai, the dispatcher, Curio and the model, and say what to fix',
    'doctor',
  ).action(action(doctor));

async function doctor(): Promise<Result> {
  // The checks bring every service's client, which the help should not have to load.
  const { runChecks } = await import('../doctor/checks.js');
  const checks = await runChecks();
  const failures = checks.filter(({ status }) => status === 'failed').length;
  if (failures > 0) process.exitCode = EXIT.failed;
  return {
    json: { ok: failures === 0, checks },
    text: [
      ...table(checks.flatMap(rowsOf), [
        { title: 'check', cell: ({ name }) => name },
        { title: 'result', cell: ({ result }) => result },
        { title: 'detail', cell: ({ detail }) => detail },
      ]),
      '',
      failures > 0 ? `${plural(failures, 'check')} failed.` : 'No check failed.',
    ],
  };
}

const rowsOf = ({ name, status, message, fix }: Check) => [
  { name, result: Styled.of(status.replace('_', ' '), COLORS[status]), detail: message },
  ...(fix ? [{ name: '', result: Styled.of(''), detail: `→ ${fix}` }] : []),
];
