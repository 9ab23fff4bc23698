// The dispatcher's reports of which workers hold jobs, and of what came of them.
import { Set } from 'immutable';
import { z } from 'zod';
import { answer, nothingNew, record, rule, type Context } from '../decision';
import { newEvent } from '../events';
import * as field from '../model/fields';
import type { Vitals } from '../model/heartbeat';
import { Results } from '../model/jobs';
import { SECOND } from '../model/time';
import { instancesWhere, isKnown, type Fleet } from '../state/fleet';
import { isWorking, type Instance } from '../state/instance';
import { endDrain } from './drain';
import { isListening, isSilent } from './reachability';

/** The dispatcher reports every second. One that has not for this long holds no calls. */
const REPORT_LASTS = 30 * SECOND;

/** What the controller knows of the workers, and the dispatcher needs. */
export interface Reachability {
  silent: string[];
  /** For how long their answers could have come through. Only that time counts against a loan. */
  listening_ms: number;
}

const uuids = z.array(field.uuid);

/** The dispatcher sends it from Curio's first call on. */
export const reportLoans = rule(
  z.object({
    busy: uuids,
    /** They hold no loan, and the dispatcher knows that they are to get none. */
    drained: uuids,
    absent: uuids,
  }),
  (fleet, { drained }, context) => {
    const { observed, now } = context;
    const workers = instancesWhere(fleet, (one) => one.jobs !== null && isWorking(one));
    const reachability: Reachability = {
      silent: workers.filter((one) => isSilent(fleet, one, context)).map(({ uuid }) => uuid),
      listening_ms: isListening(fleet, observed, now) ? now - observed.listening_since : 0,
    };
    return answer(
      reachability,
      ...(fleet.attached
        ? []
        : [newEvent('drover.fleet.attached', 'fleet', { actor: 'controller' })]),
      ...drained.flatMap((uuid) => endDrain(fleet, fleet.instances.get(uuid), context)),
    );
  },
  (observed, { busy, absent }, _, now) => ({
    ...observed,
    loans: { at: now, busy: Set(busy), absent: Set(absent) },
    // A job can come and go between two heartbeats.
    worker_health: busy.reduce((worker_health, uuid) => {
      const health = worker_health.get(uuid);
      return health?.idle_since
        ? worker_health.set(uuid, { ...health, idle_since: null })
        : worker_health;
    }, observed.worker_health),
  }),
);

/** Once Curio has called, there are loans to go by, and a host's word on its work is ignored. */
export function believedVitals(
  { attached }: Fleet,
  { jobs, uuid }: Instance,
  vitals: Vitals,
  { observed: { loans }, now }: Pick<Context, 'observed' | 'now'>,
): Vitals {
  if (!jobs || !attached) return vitals;
  const isGone = now - loans.at > REPORT_LASTS;
  return { ...vitals, proofs_done: null, busy: !isGone && loans.busy.has(uuid), cordoned: isGone };
}

export const reportResults = rule(
  Results.extend({ uuid: field.uuid }),
  (fleet, { uuid, ...results }) => {
    const [instance, ended] = [fleet.instances.get(uuid), fleet.ended.get(uuid)];
    const latest = instance?.jobs?.period?.id ?? ended?.period;
    if (!isKnown(fleet, uuid) || latest === results.period) return nothingNew();
    const { machine_id = null, gpu_name = null, num_gpus = null } = { ...ended, ...instance };
    const data = { actor: 'controller', machine_id, gpu_name, num_gpus, ...results } as const;
    return record(newEvent('drover.instance.results', uuid, data));
  },
);
