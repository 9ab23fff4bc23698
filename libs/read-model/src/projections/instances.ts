import {
  evolveInstance,
  isInstanceEvent,
  shiftInstance,
  shiftTimes,
  timeOf,
  type Instance,
  type Instant,
  type State,
} from '@drover/fleet';
import { IsNull } from 'typeorm';
import { InstanceRow, rowKey } from '../database/rows';
import type { Projection } from './projection';

export interface InstanceRecord extends Instance {
  /** Each state that it has entered, oldest first. */
  history: { state: State; at: Instant }[];
}

/** The values that an event replaced. Undoing these in turn leads back to any past time. */
export interface Revision {
  at: Instant;
  was: Partial<Instance>;
  /** The fields that it did not have before, which JSON leaves out of `was`. */
  added?: (keyof Instance)[];
}

interface Tracked {
  instance: Instance;
  history: InstanceRecord['history'];
  revisions: Revision[];
  version: string;
  first_seq: number;
}

export const instances: Projection<Tracked, InstanceRow> = {
  table: InstanceRow,
  keyOf: (event) => (isInstanceEvent(event) ? event.subject : null),

  evolve(tracked, event) {
    if (!isInstanceEvent(event)) return tracked;
    const before = tracked?.instance;
    const instance = evolveInstance(before, event);
    if (!instance) return tracked;
    const { history = [], revisions = [], first_seq = event.seq } = tracked ?? {};
    const { state, entered_at } = instance;
    // These come for as long as a worker runs, and would make its row grow without end.
    const isRevision = before && !/\.(usage|results)$/.test(event.type);
    return {
      instance,
      history: state === before?.state ? history : [...history, { state, at: entered_at }],
      revisions: isRevision
        ? [...revisions, { at: timeOf(event), ...replaced(before, instance) }]
        : revisions,
      version: `${event.seq}-${event.id}`,
      first_seq,
    };
  },

  onClockStep: {
    where: { ended_at: IsNull() },
    shift: ({ instance, ...past }, { seq, id, data }) => ({
      ...shiftTimes(past, data.by_ms),
      instance: shiftInstance(instance, data.by_ms),
      version: `${seq}-${id}`,
    }),
  },

  toRow: ({ instance, history, revisions, version, first_seq }) => ({
    version: rowKey(version),
    first_seq,
    vast_id: instance.rental?.vast_id ?? null,
    created_at: instance.created_at,
    ended_at: instance.ended_at,
    body: JSON.stringify({ history, ...instance }),
    revisions: JSON.stringify(revisions),
  }),

  fromRow({ body, revisions, version, first_seq }) {
    const { history, ...instance } = JSON.parse(body) as InstanceRecord;
    return {
      instance,
      history,
      revisions: JSON.parse(revisions) as Revision[],
      version,
      first_seq,
    };
  },
};

function replaced(before: Instance, after: Instance): Omit<Revision, 'at'> {
  const was: Record<string, unknown> = {};
  let field: keyof Instance;
  for (field in after) {
    // The ledger holds its own past.
    if (field !== 'ledger' && before[field] !== after[field]) was[field] = before[field];
  }
  const added = (Object.keys(was) as (keyof Instance)[]).filter((key) => was[key] === undefined);
  return added.length > 0 ? { was, added } : { was };
}

/** The instance as it was at a time. Only its usage, tallies and ledger may be more recent. */
export function instanceAt(record: InstanceRecord, revisions: Revision[], at: Instant) {
  const later = revisions.filter((revision) => revision.at > at);
  const then = later.reduceRight<InstanceRecord>(
    (undone, { was, added = [] }) => ({
      ...undone,
      ...was,
      ...Object.fromEntries(added.map((field) => [field, undefined])),
    }),
    record,
  );
  return { ...then, history: record.history.filter((step) => step.at <= at) };
}
