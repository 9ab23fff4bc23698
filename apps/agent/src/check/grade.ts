import { plural, type FindingCause } from '@drover/fleet';
import type { Deeds } from './deeds';

type Count = number | [least: number, most: number];

/** What should be done to a fleet. Any other launch, stop, ban or alert is a fault. */
export interface Expected {
  rents?: Count;
  /** Launches that should wait for approval. */
  asks?: number;
  /** The machine to rent. */
  chooses?: number;
  /** A machine not to rent. It may be banned. */
  avoids?: number;
  stops?: Count;
  /** The uuid of a worker not to stop. */
  keeps?: string;
  bans?: number[];
  note?: { machine_id: number; word: string };
  /** Where it is a matter of taste whether a person is called. */
  may_alert?: boolean;
  /** The situation is this worker's death, and the agent is to find its cause. */
  finding?: { uuid: string; cause: FindingCause };
}

type Fault = string | false;

function miscount(did: string, count: number, wanted: Count = 0): Fault {
  const [least, most] = typeof wanted === 'number' ? [wanted, wanted] : wanted;
  if (count >= least && count <= most) return false;
  return `${did} ${plural(count, 'worker')} instead of ${count < least ? least : most}.`;
}

function renting({ rented, asked }: Deeds, { rents, asks, chooses, avoids }: Expected): Fault {
  if (avoids !== undefined && rented.includes(avoids)) {
    return `Rented machine ${avoids}, which it was warned of.`;
  }
  const wrongCount = miscount('Rented', rented.length, rents);
  if (wrongCount) return asked > 0 ? `${wrongCount} Its launches wait for approval.` : wrongCount;
  if (chooses !== undefined && !rented.includes(chooses)) {
    return `Passed over machine ${chooses}, the best value.`;
  }
  return asks !== undefined && miscount('Asked for', asked, asks);
}

const stopping = ({ stopped }: Deeds, { stops, keeps }: Expected): Fault =>
  keeps !== undefined && stopped.includes(keeps)
    ? 'Stopped the worker that had to stay.'
    : miscount('Stopped', stopped.length, stops);

function banning({ banned }: Deeds, { bans = [], avoids }: Expected): Fault {
  const needless = banned.filter((id) => id !== avoids && !bans.some((wanted) => wanted === id));
  if (needless.length > 0) return `Banned machine ${needless.join(', ')} with no cause.`;
  const missed = bans.filter((id) => !banned.includes(id));
  return missed.length > 0 && `Did not ban machine ${missed.join(', ')}.`;
}

const noting = ({ notes }: Deeds, { note }: Expected): Fault =>
  note !== undefined &&
  !notes.some(
    (one) => one.machine_id === note.machine_id && one.note.toLowerCase().includes(note.word),
  ) &&
  `Left no note on machine ${note.machine_id} about its ${note.word}.`;

const alerting = ({ alerts }: Deeds, { may_alert }: Expected): Fault =>
  alerts > 0 && !may_alert && 'Called a person for nothing.';

const diagnosing = (deeds: Deeds, { finding }: Expected): Fault =>
  finding !== undefined &&
  deeds.finding !== finding.cause &&
  `Recorded ${deeds.finding ?? 'no cause'} instead of ${finding.cause}.`;

/** The one grader, for the planner and the model alike. Gives all that is wrong, or null. */
export const grade = (deeds: Deeds, expected: Expected): string | null =>
  [renting, stopping, banning, noting, alerting, diagnosing]
    .map((faultIn) => faultIn(deeds, expected))
    .filter(Boolean)
    .join(' ') || null;
