import { ProofKinds, WorkerMode, type Settings } from '@drover/fleet';

/** The mode has a switch of its own. */
export type SettingKey = Exclude<keyof Settings, 'mode'>;

export const GROUPS = [
  'Budget',
  'Capacity',
  'Workers',
  'Jobs',
  'Deadlines',
  'Agent and polling',
] as const;

interface Entry {
  group: (typeof GROUPS)[number];
  label: string;
  /** Settings without a unit are text. */
  unit?: string;
  rows?: number;
  /** All that it can be. */
  choices?: readonly (string | boolean)[];
}

export const CATALOGUE: Record<SettingKey, Entry> = {
  max_dph: { group: 'Budget', label: 'Hourly budget', unit: '$/h' },
  max_daily_usd: { group: 'Budget', label: 'Daily budget', unit: '$' },
  max_boot_usd: { group: 'Budget', label: 'Dearest download', unit: '$ a boot' },
  max_instances: { group: 'Budget', label: 'Most instances', unit: 'rentals' },
  max_launches_per_15m: { group: 'Budget', label: 'Launch limit', unit: 'in 15 min' },

  target_proofs_hr: { group: 'Capacity', label: 'Target', unit: 'proofs/h' },
  min_proofs_hr: { group: 'Capacity', label: 'Floor', unit: 'proofs/h' },
  wait_slo_s: { group: 'Capacity', label: 'Acceptable wait', unit: 's' },
  scale_down_after_s: { group: 'Capacity', label: 'Scale down after', unit: 's' },

  image: { group: 'Workers', label: 'Image', rows: 1 },
  offer_filter: { group: 'Workers', label: 'Offer filter', rows: 2 },
  onstart: { group: 'Workers', label: 'Start command', rows: 3 },
  min_rate: { group: 'Workers', label: 'Minimum rate', unit: 'proofs/h' },
  disk_gb: { group: 'Workers', label: 'Disk', unit: 'GB' },
  params_gb: { group: 'Workers', label: 'Download', unit: 'GB' },

  worker_mode: { group: 'Jobs', label: 'Worker mode', choices: WorkerMode.options },
  proof_kinds: { group: 'Jobs', label: 'Kinds of proof', choices: ProofKinds.options },
  snap_on_rentals: { group: 'Jobs', label: 'Snap on rentals', choices: [false, true] },
  job_timeout_s: { group: 'Jobs', label: 'Time for a job', unit: 's' },
  settle_s: { group: 'Jobs', label: 'Time to settle', unit: 's' },

  register_timeout_s: { group: 'Deadlines', label: 'To register', unit: 's' },
  params_timeout_s: { group: 'Deadlines', label: 'To fetch parameters', unit: 's' },
  bench_timeout_s: { group: 'Deadlines', label: 'To benchmark', unit: 's' },
  heartbeat_timeout_s: { group: 'Deadlines', label: 'Between heartbeats', unit: 's' },
  drain_timeout_s: { group: 'Deadlines', label: 'To drain', unit: 's' },
  approval_timeout_s: { group: 'Deadlines', label: 'To approve', unit: 's' },

  agent_interval_s: { group: 'Agent and polling', label: 'Agent interval', unit: 's' },
  agent_debounce_s: { group: 'Agent and polling', label: 'Agent debounce', unit: 's' },
  context_tokens: { group: 'Agent and polling', label: 'Context', unit: 'tokens' },
  monitor_interval_s: { group: 'Agent and polling', label: 'Marketplace interval', unit: 's' },
  demand_interval_s: { group: 'Agent and polling', label: 'Demand interval', unit: 's' },
  demand_stale_s: { group: 'Agent and polling', label: 'Demand is stale after', unit: 's' },
  usage_interval_s: { group: 'Agent and polling', label: 'Usage interval', unit: 's' },
};

export const keysIn = (group: Entry['group']): SettingKey[] =>
  (Object.keys(CATALOGUE) as SettingKey[]).filter((key) => CATALOGUE[key].group === group);
