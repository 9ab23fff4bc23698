import { span } from '@drover/api';
import { UNKNOWN } from './figures';

/** Epoch milliseconds, or RFC 3339. */
export type Time = number | string;

export const instant = (time: Time): number => (typeof time === 'number' ? time : Date.parse(time));

export const duration = (seconds: number | null | undefined, precision?: number): string =>
  seconds == null ? UNKNOWN : span(seconds, precision);

function formatter(options: Intl.DateTimeFormatOptions) {
  const format = new Intl.DateTimeFormat('en-US', { hourCycle: 'h23', ...options });
  return (time: Time): string =>
    Number.isNaN(instant(time)) ? UNKNOWN : format.format(instant(time));
}

const DATE = { month: 'short', day: 'numeric' } as const;
const MINUTES = { hour: '2-digit', minute: '2-digit' } as const;

export const calendarDay = formatter(DATE);
export const minuteOfDay = formatter(MINUTES);
export const timeOfDay = formatter({ ...MINUTES, second: '2-digit' });
export const dateAndTime = formatter({ ...DATE, ...MINUTES, second: '2-digit' });

const RFC_3339 = /\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z/g;

/** The server writes the times in its sentences in RFC 3339, since it knows no reader's zone. */
export const withLocalTimes = (text: string): string =>
  text.replace(RFC_3339, (time) => (Number.isNaN(instant(time)) ? time : dateAndTime(time)));

/** The value of a datetime-local input, which is in the browser's time zone. */
export function localInput(at: number): string {
  const offset = new Date(at).getTimezoneOffset() * 60_000;
  return new Date(at - offset).toISOString().slice(0, 19);
}
