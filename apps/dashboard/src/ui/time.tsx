import { dateAndTime, duration, instant, type Time } from '../format/times';
import { createStore, useStore } from './store';

const clock = createStore(Date.now());
let skew = 0;
setInterval(() => clock.set(Date.now() + skew), 1000);

/** Deadlines are the server's, so countdowns must not depend on this computer's clock. */
export function setServerTime(time: Time): void {
  const measured = instant(time) - Date.now();
  if (Math.abs(measured - skew) > 3000) skew = measured;
}

export const serverNow = (): number => Date.now() + skew;

/** Renders its component again each second, so keep that component small. */
export const useNow = (): number => useStore(clock);

export function Ago({ time }: { time: Time }) {
  const seconds = (useNow() - instant(time)) / 1000;
  return (
    <time title={dateAndTime(time)}>
      {seconds < 1 ? 'just now' : `${duration(seconds, 1)} ago`}
    </time>
  );
}

export function Countdown({ to }: { to: Time }) {
  const seconds = (instant(to) - useNow()) / 1000;
  return <time title={dateAndTime(to)}>{seconds > 0 ? duration(seconds) : 'due'}</time>;
}
