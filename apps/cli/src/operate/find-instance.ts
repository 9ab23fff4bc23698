import type { Client, FleetRow } from '@drover/api';
import { Failure } from '../terminal/failure';
import { dollars, gpus, short } from '../terminal/format';
import { clipped } from '../terminal/table';

const WHOLE_UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;
const MOST_NAMED = 5;

/** The one uuid that begins with the prefix. Recent instances are looked through first. */
export async function findUuid(api: Client, given: string): Promise<string> {
  const prefix = given.trim().toLowerCase();
  // A script's unset variable would otherwise name a fleet's only worker.
  if (prefix === '') throw new Failure('usage', 'The uuid is empty.');
  if (WHOLE_UUID.test(prefix)) return prefix;

  const among = (rows: { uuid: string }[]) =>
    rows.map(({ uuid }) => uuid).filter((uuid) => uuid.toLowerCase().startsWith(prefix));
  const recent = among((await api.fleet()).instances);
  const matches = recent.length > 0 ? recent : among(await api.status());
  const [first] = matches;
  if (first === undefined) {
    throw new Failure('not_found', `No uuid begins with "${given}". See \`drover status --all\`.`);
  }
  const exact = matches.find((uuid) => uuid.toLowerCase() === prefix);
  if (exact || matches.length === 1) return exact ?? first;
  const some = matches.slice(0, MOST_NAMED).join(', ') + (matches.length > MOST_NAMED ? ', …' : '');
  throw new Failure(
    'usage',
    `"${given}" fits ${matches.length} instances (${some}). Give more of it.`,
  );
}

/** Enough to recognise an instance in a question. */
export function described(instance: FleetRow): string {
  const { uuid, label, state, dph } = instance;
  const facts = [clipped(label), state, gpus(instance), dph > 0 && `${dollars(dph)}/h`];
  return `${short(uuid)} (${facts.filter(Boolean).join(', ')})`;
}
