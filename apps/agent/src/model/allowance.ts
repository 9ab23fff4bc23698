import { tokensToday } from '@drover/fleet';
import type { Situation } from '@drover/planner';
import { randomUUID } from 'node:crypto';
import type { FleetAccess } from '../ports';
import type { Allowance } from './model';

export const USED_UP = "The day's tokens are used up (max_daily_tokens).";

export const tokensUsedUp = ({ fleet, now }: Pick<Situation, 'fleet' | 'now'>): boolean =>
  tokensToday(fleet, now) >= (fleet.settings.max_daily_tokens ?? Infinity);

/** Kept in the fleet's log, so that no restart begins the day again. */
export const dailyAllowance = (access: FleetAccess): Allowance => ({
  isUsedUp: async () => tokensUsedUp(await access.observe()),
  async use(tokens) {
    await access.send('agent.used_tokens', { ...tokens, key: randomUUID() });
  },
});
