import { createInterface } from 'node:readline/promises';
import { Failure } from './command';
import { escapeText } from './escape';

export interface YesOption {
  yes?: boolean;
}

export const YES = ['-y, --yes', 'do not ask for confirmation'] as const;

/** Returns only if a person agrees, or `--yes` did. `question` is not even worked out then. */
export async function confirm(
  { yes }: YesOption,
  question: () => string | Promise<string>,
): Promise<void> {
  if (yes) return;
  const asked = await question();
  if (!process.stdin.isTTY) {
    throw new Failure('not_confirmed', `${asked} There is no terminal to ask on, so add --yes.`);
  }
  const answer = await ask(`${escapeText(asked)} [y/N] `);
  if (!/^y(es)?$/i.test(answer.trim())) throw new Failure('not_confirmed', 'Nothing was done.');
}

/** Ctrl-C and Ctrl-D answer no. */
function ask(prompt: string): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  return new Promise<string>((resolve) => {
    terminal.once('close', () => resolve(''));
    terminal.question(prompt).then(resolve, () => resolve(''));
  }).finally(() => terminal.close());
}
