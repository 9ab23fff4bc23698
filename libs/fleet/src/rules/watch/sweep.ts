import { z } from 'zod';
import type { Fleet } from '../../state/fleet';
import { expireApprovals } from '../agent/actions';
import { inTurn, record, rule } from '../decision';
import { killSuspended } from '../dispatch/blame';
import { enforceBans } from '../machines';
import { dropAllClaims } from '../market/look-up';
import { retireAlerts, watchConcerns } from './concerns';
import { watchContracts } from './contracts';
import { enforceDeadlines } from './deadlines';
import { suspectNetwork, trustNetworkAgain } from './network';
import { watchStalls } from './stalls';

/** In order: suspicion of the network begins before the kills for silence and ends after them. */
const WATCHES = [
  suspectNetwork,
  enforceBans,
  killSuspended,
  enforceDeadlines,
  trustNetworkAgain,
  watchStalls,
  watchContracts,
  dropAllClaims,
  expireApprovals,
  watchConcerns,
  retireAlerts,
];

/** Everything that follows from the passing of time. The controller sends it to itself. */
export const sweep = rule(
  z.object({}),
  (fleet, _, context) => {
    const steps = WATCHES.map((watch) => (current: Fleet) => watch(current, context));
    return record(...inTurn(fleet, context.now, steps));
  },
  (senses, _, { instances }) => ({
    ...senses,
    pulses: senses.pulses.filter((__, uuid) => instances.has(uuid)),
  }),
);
