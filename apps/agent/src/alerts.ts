import { serviceAlertKey, type Fleet } from '@drover/fleet';
import type { FleetAccess } from './ports';

/** The agent's own troubles. Each alert begins with these words, and stands until it is over. */
const OPENINGS = {
  model_failed: 'The model failed, so the planner decides until it works again.',
  plan_undone: "The model keeps leaving the planner's proposal undone.",
  no_offer: 'A worker is wanted, and the marketplace shows no offer to rent.',
  standstill:
    'Proofs have been due or nearly so for an hour, and the running workers do none of them.',
  instructions_overflow: "The operators' messages have outgrown their share of context_tokens.",
};

export type Trouble = keyof typeof OPENINGS;

export const tellsOfOwnTrouble = (text: string): boolean =>
  Object.values(OPENINGS).some((opening) => text.includes(opening));

/** Raises the alert if there are details, and clears it if there are none. */
export async function reportTrouble(
  access: FleetAccess,
  fleet: Fleet,
  trouble: Trouble,
  details: string | null,
): Promise<void> {
  const key = `agent:${trouble}`;
  const message = details === null ? undefined : `${OPENINGS[trouble]} ${details}`.slice(0, 2000);
  if (fleet.alerts.get(serviceAlertKey(key))?.message === message) return;
  if (message === undefined) await access.send('service.clear_alert', { key });
  else await access.send('service.alert', { key, severity: 'warning', message });
}
