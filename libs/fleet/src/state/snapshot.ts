import { Map } from 'immutable';
import { UNRECORDED_SETTINGS } from '../settings';
import { Archive, type PackedArchive } from './archive';
import type { Fleet } from './fleet';

/** Raise it whenever `evolve` or the shape of `Fleet` changes: older snapshots are then ignored. */
export const SNAPSHOT_FORMAT = 8;

type Entries<T> = {
  [K in keyof T]: T[K] extends Map<infer Key, infer Value>
    ? [Key, Value][]
    : T[K] extends Archive<unknown>
      ? PackedArchive
      : T[K];
};

/** A fleet as plain JSON. */
export type Snapshot = Entries<Omit<Fleet, 'launches'>> & {
  launches: Entries<Fleet['launches']>;
};

export const toSnapshot = ({ launches, ...fleet }: Fleet): Snapshot => ({
  ...fleet,
  instances: fleet.instances.toArray(),
  ended: fleet.ended.pack(),
  ended_rentals: fleet.ended_rentals.pack(),
  api_tokens: fleet.api_tokens.toArray(),
  by_label: fleet.by_label.toArray(),
  by_vast_id: fleet.by_vast_id.toArray(),
  machines: fleet.machines.toArray(),
  launches: { ...launches, by_key: launches.by_key.pack() },
  alerts: fleet.alerts.toArray(),
  notes: fleet.notes.toArray(),
});

export const fromSnapshot = ({ launches, ...fleet }: Snapshot): Fleet => ({
  ...fleet,
  settings: { ...UNRECORDED_SETTINGS, ...fleet.settings },
  instances: Map(fleet.instances),
  ended: Archive.unpack(fleet.ended),
  ended_rentals: Archive.unpack(fleet.ended_rentals),
  api_tokens: Map(fleet.api_tokens),
  by_label: Map(fleet.by_label),
  by_vast_id: Map(fleet.by_vast_id),
  machines: Map(fleet.machines),
  launches: { ...launches, by_key: Archive.unpack(launches.by_key) },
  alerts: Map(fleet.alerts),
  notes: Map(fleet.notes),
});
