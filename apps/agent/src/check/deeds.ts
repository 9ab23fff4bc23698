import type { Action, EventData, EventType, FindingCause, FleetEvent } from '@drover/fleet';

/** What was done to a fleet. A refused request did nothing, so it is not here. */
export interface Deeds {
  /** The machines that were added by a launch, a raised bid or a take-back, and not stopped again. */
  rented: (number | null)[];
  /** How many such additions wait for approval. */
  asked: number;
  stopped: (string | null)[];
  banned: (number | null)[];
  notes: { machine_id: number; note: string }[];
  /** Alerts that the agent chose to send. Those that Drover raises by itself are not its deeds. */
  alerts: number;
  finding: FindingCause | null;
}

const ADDITIONS: Action['kind'][] = ['launch', 'raise_bid', 'take_back'];

export function deedsIn(events: readonly FleetEvent[]): Deeds {
  const all = <T extends EventType>(type: T) =>
    events.filter((event) => event.type === type).map(({ data }) => data as EventData<T>);
  const actions = (status: Action['status'], ...kinds: Action['kind'][]) =>
    all('drover.action.recorded').filter(
      (one) => one.status === status && kinds.includes(one.kind),
    );
  const stopped = actions('done', 'stop').map(({ uuid }) => uuid);
  const added = actions('done', ...ADDITIONS).filter(({ uuid }) => !stopped.includes(uuid));
  return {
    rented: added.map(({ machine_id }) => machine_id),
    asked: actions('pending', ...ADDITIONS).length,
    stopped,
    banned: actions('done', 'ban').map(({ machine_id }) => machine_id),
    notes: all('drover.note.added'),
    alerts: all('drover.alert.raised').filter(({ actor }) => actor === 'agent').length,
    finding: all('drover.instance.diagnosed').at(-1)?.finding.cause ?? null,
  };
}
