import type { RequestOf } from '@drover/api';
import type { Instant } from '@drover/fleet';
import type { Period } from '@drover/read-model';
import { Failure } from '../../http/failure';

type Asked = Pick<RequestOf<'costs'>, 'from' | 'to' | 'since' | 'month'>;

/** Throws 400. */
export function periodOf({ since, from = since, to, month }: Asked): Period {
  if (since !== undefined && since !== from) {
    throw new Failure(400, 'since: is another name for from, so give only one');
  }
  if (month !== undefined) {
    if ((from ?? to) === undefined) return calendarMonth(Date.parse(month));
    throw new Failure(400, 'month: cannot be given with from, since or to');
  }
  if ((from ?? -Infinity) >= (to ?? Infinity)) throw new Failure(400, 'from: must be before to');
  return { from, to };
}

function calendarMonth(from: Instant): Period {
  const start = new Date(from);
  return { from, to: start.setUTCMonth(start.getUTCMonth() + 1) };
}
