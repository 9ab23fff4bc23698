import type { Client } from '@drover/api';
import type { Command } from 'commander';
import { command, type Result } from '../../terminal/command';
import { confirm, YES, type YesOption } from '../../terminal/confirm';
import { timestamp } from '../../terminal/format';
import { truncated, tableOr } from '../../terminal/table';
import { wholeNumber } from '../../terminal/arguments';
import { withApi } from '../../client/connect';

const ADD = 'notes add 5204 "Throttles after an hour"';
const REMOVE = 'notes remove 3';

export const notesCommand = (): Command =>
  command(
    'notes',
    'List, add or remove notes on machines. The agent reads them',
    'notes 5204',
    ADD,
    REMOVE,
  )
    .argument('[machine]', "only this machine's", wholeNumber)
    .action(withApi(list))
    .addCommand(
      command('add', 'Add a note on a machine', ADD)
        .argument('<machine>', "the machine's id", wholeNumber)
        .argument('<note...>', 'what to remember about it')
        .option('--author <name>', 'who wrote it')
        .action(withApi(add)),
    )
    .addCommand(
      command('remove', 'Delete a note', REMOVE)
        .alias('rm')
        .argument('<id>', "the note's id", wholeNumber)
        .option(...YES)
        .action(withApi(remove)),
    );

async function list(api: Client, machine_id: number | undefined): Promise<Result> {
  const json = await api.notes({ machine_id });
  const text = tableOr('No notes.', json.notes, [
    { title: 'id', cell: ({ id }) => id },
    { title: 'machine', cell: (note) => note.machine_id },
    { title: 'written', cell: ({ created_at }) => timestamp(created_at) },
    { title: 'author', cell: ({ author }) => truncated(author) },
    { title: 'note', cell: ({ note }) => note },
  ]);
  return { json, text };
}

async function add(
  api: Client,
  machine_id: number,
  words: string[],
  { author }: { author?: string },
) {
  const added = await api.addNote({ machine_id, note: words.join(' '), author });
  return { json: added, text: [`Added note ${added.id} on machine ${machine_id}.`] };
}

async function remove(api: Client, id: number, options: YesOption): Promise<Result> {
  await confirm(options, () => `Delete note ${id}?`);
  return { json: await api.removeNote({ id }), text: [`Deleted note ${id}.`] };
}
