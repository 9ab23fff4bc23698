import type { FleetEvent } from '@drover/fleet';
import { z } from 'zod';
import { seq, time } from './fields';

export const Envelope = z.object({
  specversion: z.literal('1.0'),
  id: z.string(),
  source: z.string(),
  datacontenttype: z.literal('application/json'),
  type: z.string(),
  subject: z.string(),
  time,
  data: z.record(z.string(), z.unknown()).describe('By type: see /asyncapi.json'),
});

/** A CloudEvent and its place in the log. A later release may send types that this one lacks. */
export type ApiEvent = FleetEvent & { seq: number } & Omit<
    z.infer<typeof Envelope>,
    keyof FleetEvent
  >;
export const ApiEvent = Envelope.extend({ seq: z.number() }) as unknown as z.ZodType<ApiEvent>;

/** A subscriber's last event. Its time tells it from another log's event of that number. */
export interface Place {
  seq: number;
  time?: string;
}

const PLACE = 'must be a whole number, or SEQ@TIME with the time of that event';
const SEQ_AND_TIME = /^\d+(@\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z)?$/;

export function placeText({ seq, time }: Place): string {
  // A damaged event may have no time that can be sent back.
  return SEQ_AND_TIME.test(`${seq}@${time ?? ''}`) ? `${seq}@${time ?? ''}` : `${seq}`;
}

export const Place = z
  .union([z.number(), z.string().regex(SEQ_AND_TIME, PLACE)], { error: PLACE })
  .describe('The last event that is known: its seq, or SEQ@TIME to learn if the log is another')
  .transform((given, context): Place => {
    const [number, time] = String(given).split('@');
    const { data = 0, success } = seq.safeParse(number);
    if (!success) context.addIssue(PLACE);
    return { seq: data, time };
  });

/** The type of the notice that the log is not the one that was read. It is in no log. */
export const DIVERGED = 'drover.log.diverged';
export const isDivergence = ({ type }: { type: string }): boolean => type === DIVERGED;

/** Names the event that a stream begins after, for a subscriber that named none. */
export const STREAM_START_HEADER = 'drover-after';
/** The same with that event's time. */
export const STREAM_PLACE_HEADER = 'drover-place';

/** A quiet stream carries a comment this often, so that a dead one can be told from it. */
export const KEEP_ALIVE_MS = 10_000;
