import { span, type Client, type ThreadLine } from '@drover/api';
import type { Command } from 'commander';
import { setTimeout as sleep } from 'node:timers/promises';
import { isOutage, withApi } from '../../client/connect';
import { duration, wholeNumber } from '../../terminal/arguments';
import { command, Failure, type Result } from '../../terminal/command';
import { escapeLines } from '../../terminal/escape';
import { timestamp } from '../../terminal/format';
import { colors, printStderr, Styled } from '../../terminal/output';
import { tableOr } from '../../terminal/table';

const POLL_INTERVAL_MS = 250;
const DEFAULT_WAIT_S = 300;

export const askCommand = (): Command =>
  command(
    'ask',
    'Send the agent a message, and wait for its answer',
    'ask "Why is nothing being launched?"',
    'ask --no-wait "Prefer machines in Europe"',
  )
    .argument('<message...>', 'it stays in the context of the agent until you withdraw it')
    .option('--timeout <time>', `how long to wait (default: ${span(DEFAULT_WAIT_S)})`, duration)
    .option('--no-wait', 'only send it')
    .action(withApi(ask));

async function ask(
  api: Client,
  words: string[],
  { wait, timeout = DEFAULT_WAIT_S }: { wait: boolean; timeout?: number },
): Promise<Result> {
  const [latest] = (await api.thread({ tail: 1 })).entries;
  const { id } = await api.say({ text: words.join(' ') });
  const kept = `Message ${id} applies until \`drover instructions withdraw ${id}\`.`;
  if (!wait) return { json: { id, answer: null }, text: [kept] };

  const answer = await answerTo(api, id, { after: latest?.seq ?? 0, timeout });
  if (!answer) {
    throw new Failure(
      'unreachable',
      `The agent did not answer within ${span(timeout)}. See \`drover logs\`. ${kept}`,
    );
  }
  printStderr(Styled.of(kept, colors.dim));
  return {
    json: { id, answer: answer.text, run_id: answer.run_id },
    text: escapeLines(answer.text),
  };
}

/** A run that was under way when the message came has not read it, so its words are no answer. */
async function answerTo(
  api: Client,
  id: number,
  { after, timeout }: { after: number; timeout: number },
): Promise<ThreadLine | null> {
  const giveUpAt = performance.now() + timeout * 1000;
  const given = (await api.instructions()).instructions.find((one) => one.id === id);
  const hasRead = async ({ role, run_id }: ThreadLine) =>
    role === 'agent' &&
    run_id !== undefined &&
    (await api.run({ id: run_id })).started_at >= (given?.created_at ?? '');

  while (performance.now() < giveUpAt) {
    try {
      for (const entry of (await api.thread({ after })).entries) {
        if (await hasRead(entry)) return entry;
        after = entry.seq;
      }
    } catch (error) {
      // The message is in the log, so it is answered after a restart too.
      if (!isOutage(error)) throw error;
    }
    await sleep(POLL_INTERVAL_MS);
  }
  return null;
}

export const instructionsCommand = (): Command =>
  command(
    'instructions',
    'List your messages that the agent still heeds, or withdraw one',
    'instructions',
    'instructions withdraw 2',
  )
    .action(withApi(list))
    .addCommand(
      command('withdraw', "Take a message out of the agent's context", 'instructions withdraw 2')
        .argument('<id>', "the message's id", wholeNumber)
        .action(withApi(withdraw)),
    );

async function list(api: Client): Promise<Result> {
  const json = await api.instructions();
  const text = tableOr('No message applies. `drover ask` sends one.', json.instructions, [
    { title: 'id', cell: ({ id }) => id },
    { title: 'sent', cell: ({ created_at }) => timestamp(created_at) },
    { title: 'message', cell: (instruction) => instruction.text },
  ]);
  return { json, text };
}

async function withdraw(api: Client, id: number): Promise<Result> {
  return { json: await api.withdraw({ id }), text: [`Message ${id} no longer applies.`] };
}
