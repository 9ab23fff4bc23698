import { decide, nothingObserved, type Fleet } from '@drover/fleet';
import { randomUUID } from 'node:crypto';
import type { Bus } from '../bus';
import { catchUp, type Damage, type LogState } from './log-state';

/**
 * Freezes a fleet that has no controller, by the controller's own rule and behind the same fence.
 * Gives the fleet as it was before.
 */
export async function freezeOffline({ log }: Bus, damage: Damage, start: LogState): Promise<Fleet> {
  const { fleet, checkpoint } = await catchUp(log, start);
  const now = Date.now();
  const context = { now, newId: randomUUID, observed: nothingObserved(now) };
  const decision = decide(fleet, 'service.freeze', damage, context);
  let { seq } = checkpoint;
  for (const event of 'events' in decision ? decision.events : []) {
    ({ seq } = await log.append(event, now, seq));
  }
  return fleet;
}
