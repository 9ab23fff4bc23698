import type { Instant } from '@drover/fleet';
import type { BidOutcome } from '../marketplace';
import type { Reply } from './reply';

/** Throws unless the reply settles the matter, since a change of bid is safe to send again. */
export function bidOutcome(reply: Reply, now: Instant): BidOutcome {
  if (reply.succeeded && reply.body.success === true) return { status: 'placed' };

  const error = reply.toError('change the bid', now);
  const isRefusal =
    [400, 403].includes(reply.status) ||
    reply.rejectsKey ||
    reply.says(/no_such_instance/) ||
    (reply.status === 200 && reply.body.success === false);
  if (isRefusal) return { status: 'refused', reason: error.message };
  throw error;
}
