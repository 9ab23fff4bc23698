import type { FleetEvent } from '@drover/fleet';
import { z } from 'zod';
import { time } from './fields';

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

/** Names the event that a stream begins after, for a subscriber that named none. */
export const STREAM_START_HEADER = 'drover-after';

/** A quiet stream carries a comment this often, so that a dead one can be told from it. */
export const KEEP_ALIVE_MS = 10_000;
