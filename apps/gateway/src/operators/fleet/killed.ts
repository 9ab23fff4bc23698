import { rowFilter, type FleetRow, type KilledView, type RequestOf } from '@drover/api';
import type { ReadModel } from '@drover/read-model';
import { NO_MARKET } from '../sources/observations';
import { fleetRow } from './rows';

const killedAt = ({ killed_at, entered_at }: FleetRow) => Date.parse(killed_at ?? entered_at);

/** Reads all of history a page at a time, and holds only the rows that it will answer with. */
export async function findKilled(
  model: ReadModel,
  { search = '', cause, limit }: RequestOf<'killed'>,
): Promise<KilledView> {
  const settings = await model.settings();
  const context = { now: Date.now(), settings, market: NO_MARKET, observed: null };
  const matches = rowFilter(search);
  const found: KilledView = { instances: [], total: 0 };
  for await (const page of model.instances.scan()) {
    const rows = page
      .filter(({ kill }) => kill && kill.cause === (cause ?? kill.cause))
      .map((record) => fleetRow(record, context))
      .filter((row) => matches(row));
    found.total += rows.length;
    found.instances = [...rows.reverse(), ...found.instances]
      .sort((one, other) => killedAt(other) - killedAt(one))
      .slice(0, limit);
  }
  return found;
}
