// What a change of settings must pass besides its schema. The schema also reads stored logs and
// backups, so it cannot become stricter.
import type { SettingKey, Settings, SettingsPatch } from './settings';

type Remarks = Partial<Record<SettingKey, string>>;

/** How often worker.sh sends one. */
const HEARTBEAT_S = 30;

/** The new values with which no worker could start. One that is in force already may stay. */
export function unworkable(settings: Settings, { image, onstart }: SettingsPatch): Remarks {
  const problems: Remarks = {};
  if (image && image !== settings.image && /[\s\p{C}]/u.test(image.trim())) {
    problems.image = 'must be one name such as registry/worker:1, with no space or line break';
  }
  if (onstart?.trim() === '' && onstart !== settings.onstart) {
    problems.onstart = 'must not be empty, or a rental would be paid for and start no worker';
  }
  return problems;
}

/** The first of those as "key: what it takes", or null. */
export const changeProblem = (settings: Settings, patch: SettingsPatch): string | null =>
  Object.entries(unworkable(settings, patch))[0]?.join(': ') ?? null;

export interface SettingWarning {
  keys: SettingKey[];
  text: string;
}

const WARNINGS: (SettingWarning & { applies: (settings: Settings) => boolean })[] = [
  {
    keys: ['min_proofs_hr', 'target_proofs_hr'],
    applies: ({ min_proofs_hr, target_proofs_hr }) => min_proofs_hr > target_proofs_hr,
    text: 'The floor is above the target, so the agent rents up to the floor, even with no demand.',
  },
  {
    keys: ['max_daily_usd', 'max_monthly_usd'],
    applies: ({ max_daily_usd, max_monthly_usd }) =>
      (max_daily_usd ?? 0) > (max_monthly_usd ?? Infinity),
    text: 'The daily budget is above the monthly one, so it has no effect.',
  },
  {
    keys: ['demand_stale_s', 'demand_interval_s'],
    applies: ({ demand_stale_s, demand_interval_s }) => demand_stale_s < demand_interval_s,
    text: "Demand goes stale sooner than Curio's queue is read again, so it will often be unknown.",
  },
  {
    keys: ['heartbeat_timeout_s'],
    applies: ({ heartbeat_timeout_s }) => heartbeat_timeout_s <= HEARTBEAT_S,
    text: `Workers send a heartbeat every ${HEARTBEAT_S} seconds by default, so healthy ones may be killed.`,
  },
];

/** What is allowed and probably not meant, as far as it concerns these keys. */
export const settingWarnings = (settings: Settings, about: readonly string[]): SettingWarning[] =>
  WARNINGS.filter(
    ({ keys, applies }) => keys.some((key) => about.includes(key)) && applies(settings),
  );
