import type { Client, ReplyOf } from '@drover/api';
import { usd } from '@drover/fleet';
import { Failure } from '../terminal/command';
import { gpus, shortUuid } from '../terminal/format';
import { truncated } from '../terminal/table';

type Row = ReplyOf<'roster'>['instances'][number];

const MOST_NAMED = 5;

/** The one instance with that name. Instances that have not ended come first. */
export async function findUuid(api: Client, given: string): Promise<string> {
  const prefix = given.trim();
  // A script's unset variable would otherwise name a fleet's only worker.
  if (prefix === '' || prefix === '…') throw new Failure('usage', 'The uuid is empty.');

  const { instances, ended } = await api.roster({ prefix });
  const matches = [...instances.map(({ uuid }) => uuid), ...ended];
  const [first] = matches;
  if (first === undefined) {
    throw new Failure(
      'not_found',
      `No uuid begins with "${given}", and no instance has that label or rental. See \`drover status --all\`.`,
    );
  }
  const exact = matches.find((uuid) => uuid.toLowerCase() === prefix.toLowerCase());
  if (exact || matches.length === 1) return exact ?? first;
  const some = matches.slice(0, MOST_NAMED).join(', ') + (matches.length > MOST_NAMED ? ', …' : '');
  throw new Failure(
    'usage',
    `"${given}" fits several instances (${some}). Give more of it, or a uuid.`,
  );
}

/** Enough to recognise an instance in a question. */
export async function describeUuid(api: Client, uuid: string): Promise<string> {
  const { instances } = await api.roster({ prefix: uuid });
  const instance = instances.find((one) => one.uuid === uuid);
  return instance ? described(instance) : `${shortUuid(uuid)} (ended)`;
}

function described(instance: Row): string {
  const { uuid, label, state, dph } = instance;
  const facts = [truncated(label), state, gpus(instance), dph > 0 && `${usd(dph)}/h`];
  return `${shortUuid(uuid)} (${facts.filter(Boolean).join(', ')})`;
}
