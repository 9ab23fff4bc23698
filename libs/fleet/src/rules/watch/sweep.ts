import { z } from 'zod';
import type { NewEvent } from '../../events';
import type { Fleet } from '../../state/fleet';
import { expireApprovals } from '../agent/actions';
import { inTurn, record, rule, type Context } from '../decision';
import { killSuspended } from '../dispatch/blame';
import { enforceBans } from '../machines';
import { dropAllClaims } from '../market/look-up';
import { retireAlerts, sweepingSince, watchConcerns } from './concerns';
import { watchContracts } from './contracts';
import { watchCurioNodes } from './curio-nodes';
import { enforceDeadlines } from './deadlines';
import { watchStalls } from './stalls';
import { freezeIfUnheard, thawIfHeard } from './unheard';

export type Watch = (fleet: Fleet, context: Context) => NewEvent[];

/** In order: a freeze begins before the kills, and ends after them so that deadlines start afresh. */
const WATCHES: Watch[] = [
  freezeIfUnheard,
  enforceBans,
  killSuspended,
  watchCurioNodes,
  enforceDeadlines,
  watchStalls,
  watchContracts,
  thawIfHeard,
  dropAllClaims,
  expireApprovals,
  watchConcerns,
  retireAlerts,
];

/** These need only the instance, its health, the settings and the freeze to know whether to act. */
export const INSTANCE_WATCHES: Watch[] = [enforceDeadlines, watchContracts];
export const FLEET_WATCHES = WATCHES.filter((watch) => !INSTANCE_WATCHES.includes(watch));

/** Everything that follows from the passing of time. The controller sends it to itself when due. */
export const sweep = rule(
  z.object({}),
  (fleet, _, context) => {
    const steps = WATCHES.map((watch) => (current: Fleet) => watch(current, context));
    return record(...inTurn(fleet, context.now, steps));
  },
  (observed, _, { instances }, now) => ({
    ...observed,
    swept: { since: sweepingSince(observed, now), until: now },
    worker_health: observed.worker_health.filter((__, uuid) => instances.has(uuid)),
  }),
);
