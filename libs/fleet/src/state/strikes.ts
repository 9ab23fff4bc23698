import type { FleetEvent } from '../events';
import { DAY, timeOf, type Instant } from '../model/time';

/** A proof that was very likely forged. It outlasts its instance, since a machine can come back. */
export interface Strike {
  key: string;
  /** The machine's id, or the uuid of a worker that has none. */
  against: string;
  at: Instant;
}

export const strikeTarget = (uuid: string, machineId: number | null): string =>
  String(machineId ?? uuid);

export const recentStrikes = (strikes: readonly Strike[], now: Instant): Strike[] =>
  strikes.filter(({ at }) => now - at < DAY);

export function evolveStrikes(strikes: readonly Strike[], event: FleetEvent): readonly Strike[] {
  switch (event.type) {
    case 'drover.instance.struck': {
      const at = timeOf(event);
      const against = strikeTarget(event.subject, event.data.machine_id);
      return [...recentStrikes(strikes, at), { key: event.data.key, against, at }];
    }
    case 'drover.instance.reinstated':
    case 'drover.machine.unbanned':
      if (event.data.actor !== 'operator') return strikes;
      return strikes.filter(({ against }) => against !== event.subject);
    default:
      return strikes;
  }
}
