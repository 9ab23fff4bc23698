import type { z } from 'zod';
import { rfc3339, type Instant } from '../model/time';
import { FLEET_EVENTS } from './fleet-events';
import { INSTANCE_EVENTS } from './instance-events';

export * from './fleet-events';
export * from './instance-events';

/** A stored format: add fields and types, and never change a meaning. */
export const EVENTS = { ...INSTANCE_EVENTS, ...FLEET_EVENTS };

export type EventType = keyof typeof EVENTS;
type InstanceEventType = keyof typeof INSTANCE_EVENTS;
export type EventData<T extends EventType> = z.infer<(typeof EVENTS)[T]>;

/** What a rule decides: an event that has no time and no place in the log yet. */
export type NewEvent<T extends EventType = EventType> = {
  [K in T]: { type: K; subject: string; data: EventData<K> };
}[T];

export type FleetEvent<T extends EventType = EventType> = NewEvent<T> & { time: string };
export type InstanceEvent = FleetEvent<InstanceEventType>;

export const newEvent = <T extends EventType>(
  type: T,
  subject: string | number,
  data: EventData<T>,
) => ({ type, subject: String(subject), data }) as NewEvent;

export const stamp = (decided: NewEvent, now: Instant): FleetEvent => ({
  ...decided,
  time: rfc3339(now),
});

/** The same events, saying whose request caused them. */
export const signed = (events: NewEvent[], by: string | undefined): NewEvent[] =>
  by ? events.map((event) => ({ ...event, data: { ...event.data, by } }) as NewEvent) : events;

/** A later release may write types that this one does not know. Consumers skip those. */
export const isKnownEvent = (event: { type: string }): boolean => Object.hasOwn(EVENTS, event.type);

export const isInstanceEvent = (event: FleetEvent): event is InstanceEvent =>
  Object.hasOwn(INSTANCE_EVENTS, event.type);
