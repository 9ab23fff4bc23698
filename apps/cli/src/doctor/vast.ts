import { messageOf } from '@drover/bus';
import type { Config } from '@drover/config';
import { startOfDay, usd } from '@drover/fleet';
import { MarketplaceError, VastClient } from '@drover/marketplace';
import { onlyInDrover } from './external-services';
import { failed, notConfigured, ok, TIMEOUT_MS, warning, type CheckResult } from './result';
import type { DroverState } from './running-drover';

const NEW_KEY =
  "Make a key in vast.ai's console with only misc, instance_read, instance_write and billing_read, and user_read if Drover is to watch the credit.";

export async function checkVast(config: Config, running: DroverState | null): Promise<CheckResult> {
  const { VAST_API_KEY: key, VAST_URL: url } = config;
  if (key === undefined) {
    if (running?.has('api_key')) return onlyInDrover('VAST_API_KEY');
    return notConfigured(
      'Nothing can be rented.',
      "Set VAST_API_KEY to a key from vast.ai's console.",
    );
  }
  const client = new VastClient({ url, key, timeout_ms: TIMEOUT_MS });
  try {
    await client.list();
    return await checkKey(client, 24 * (running?.settings.max_dph ?? 0));
  } catch (error) {
    const kind = error instanceof MarketplaceError ? error.kind : null;
    const fix = kind === 'forbidden' ? NEW_KEY : 'Check VAST_URL and the network, then try again.';
    return failed(messageOf(error), kind === 'key_rejected' ? null : fix);
  }
}

/** A key that has just listed the rentals is refused a call only for a scope that it lacks. */
const isOutOfScope = (error: unknown): boolean =>
  error instanceof MarketplaceError &&
  (error.kind === 'forbidden' || error.kind === 'key_rejected');

async function checkKey(client: VastClient, dayAtBudget: number): Promise<CheckResult> {
  const credit = await client.credit().catch((error: unknown) => {
    if (isOutOfScope(error)) return null;
    throw error;
  });
  const unbilled = await client.charges(startOfDay(Date.now())).then(
    () => null,
    (error: unknown) => (isOutOfScope(error) ? 'The key lacks billing_read.' : messageOf(error)),
  );
  const isTooWide = await client.keyIsTooWide();

  const found =
    credit === null
      ? 'vast.ai takes the key. Without user_read, Drover cannot warn of low credit.'
      : `vast.ai takes the key, and the account has ${usd(credit)} of credit.`;
  const isLow = credit !== null && credit < dayAtBudget;
  const remarks = [
    isLow && credit > 0 && 'That is less than a day at max_dph.',
    unbilled && `${unbilled} Costs and budgets therefore go by the estimate alone.`,
    isTooWide &&
      'The key can do more than Drover needs. If it has billing_write, whoever gets it can move your credit.',
  ].filter(Boolean);
  const isEmpty = credit !== null && credit <= 0;
  const fix = [
    (isLow || isEmpty) && "Add credit in vast.ai's console: at zero, every rental stops.",
    (unbilled ?? isTooWide) && NEW_KEY,
  ].filter(Boolean);
  if (fix.length === 0) return ok(found);
  return (isEmpty ? failed : warning)([found, ...remarks].join(' '), fix.join(' '));
}
