import { z } from 'zod';
import { nothingNew, record, rule } from '../decision';
import { newEvent } from '../events';
import { usd } from '../model/figures';
import { problem, type AlertCheck } from './alerts';
import { budgetOf } from './budget';

export const reportCredit = rule(
  z.object({ usd: z.number() }),
  ({ launches }, { usd }, { observed }) =>
    launches.last_failure?.fault === 'account' && usd > Math.max(0, observed.credit_usd ?? 0)
      ? record(newEvent('drover.fleet.topped_up', 'fleet', { actor: 'provisioner' }))
      : nothingNew(),
  (observed, { usd }, _, now) => ({
    ...observed,
    credit_usd: usd,
    no_credit_at: usd > 0 ? observed.no_credit_at : now,
  }),
);

/** Of credit: less than it takes to notice a warning. */
const CRITICAL_HOURS = 3;

export const lowCredit: AlertCheck = (fleet, { observed: { credit_usd }, now }) => {
  if (credit_usd === null) return 'unknown';
  const { total_dph } = budgetOf(fleet, now);
  // Judged at no less than a dollar an hour, so that the warning comes before the first launch.
  const dph = Math.max(total_dph, Math.min(fleet.settings.max_dph, 1));
  return (
    credit_usd < 24 * dph &&
    problem(
      `The vast.ai account has ${usd(credit_usd)} of credit, which is less than a day at ` +
        `${usd(dph)} an hour. At zero, instances stop and their disks go on billing.`,
      credit_usd < CRITICAL_HOURS * dph ? { severity: 'critical' } : {},
    )
  );
};
