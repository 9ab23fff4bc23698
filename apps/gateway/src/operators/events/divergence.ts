import { DIVERGED, type ApiEvent, type Place } from '@drover/api';
import { isLoss, type EventLog } from '@drover/bus';
import { isRestore } from '@drover/fleet';
import { randomUUID } from 'node:crypto';

/**
 * What a subscriber is told first if the log is not the one that it has read, and else null. The
 * notice has the number and the time of the last event that both logs hold, so it is a place too.
 */
export async function noticeFor(log: EventLog, place: Place, head: number) {
  if (place.seq <= head && (await isInLog(log, place))) return null;
  const seq = await (place.time
    ? lastSharedWith(log, Math.min(place.seq - 1, head), place.time)
    : beforeLatestFreeze(log, head));
  return {
    seq,
    specversion: '1.0',
    id: randomUUID(),
    source: 'drover/gateway',
    datacontenttype: 'application/json',
    type: DIVERGED,
    subject: 'fleet',
    time: (await timeAt(log, seq)) ?? new Date().toISOString(),
    data: {
      reason: `This is a different log: it was restored, or has lost events. It does not hold the event ${place.seq} that you had. Forget what came after event ${seq}.`,
    },
  } as unknown as ApiEvent;
}

export const timeAt = async (log: EventLog, seq: number): Promise<string | undefined> =>
  seq === 0 ? undefined : (await log.stream.at(seq))?.value.time;

/** A hole at the place is no other log: what follows it still continues what was read. */
async function isInLog(log: EventLog, { seq, time }: Place): Promise<boolean> {
  return !time || [time, undefined].includes(await timeAt(log, seq));
}

/** Whatever took the lost events' numbers was written after them. */
async function lastSharedWith(log: EventLog, atMost: number, lostAt: string): Promise<number> {
  let [shared, other] = [0, atMost + 1];
  while (other - shared > 1) {
    const middle = Math.floor((shared + other) / 2);
    const time = await timeAt(log, middle);
    if (time && time <= lostAt) shared = middle;
    else other = middle;
  }
  return shared;
}

/** A number alone does not say where the logs part, but a restore and a loss each freeze there. */
async function beforeLatestFreeze(log: EventLog, head: number): Promise<number> {
  let [before, isFrozen] = [head, false];
  for (const { seq, value } of await log.stream.read({ filter: 'fleet.fleet.*' })) {
    if (value.type === 'drover.fleet.confirmed') isFrozen = false;
    if (value.type !== 'drover.fleet.frozen' || isFrozen || !isBreak(value.data.key)) continue;
    [before, isFrozen] = [seq - 1, true];
  }
  return before;
}

const isBreak = (key: string) => isLoss(key) || isRestore(key);
