export interface Remedy {
  /** As the page of remedies shows it. Null for an entry that only Prometheus's rules use. */
  severity: string | null;
  when: string;
  /** Goes out with the alert, so it must be short, and make sense alone. */
  next: string;
  /** Only on the page. Backticks are the only markup, here and above. */
  more?: string[];
  /** The rules in infra/monitoring/alerts.yml that lead here. */
  rules?: string[];
}

/** By kind: an alert's key, or the start of it up to a colon. `npm run docs` reads this. */
export const REMEDIES = {
  frozen: {
    severity: 'critical',
    when: 'Drover may be wrong about the fleet, so it rents and destroys nothing. Rentals go on billing.',
    next: 'Read the cause in the dashboard or `drover status`. Stop any second Drover, and mend the way in if workers are unheard. For any other cause, check what Unfreeze or `drover confirm` shows, and confirm.',
    more: [
      'Restored from a backup: make sure that the old Drover is off, then run `drover confirm`, which first shows how the log and the account differ. Never confirm a drill.',
      'The log is damaged, has lost events, or has come back empty: if a backup holds more than the log does, stop every service and restore it. Then run `drover confirm`.',
      "A rental has this fleet's label, and the log does not know it: a second Drover may be running, or the old machine after a move. Stop one of them. If there is no other, run `drover confirm`.",
      'Workers cannot be heard: the proxy, DNS or `DROVER_PUBLIC_URL` leads elsewhere, or the join token has changed. `drover doctor` tests the way in. This cannot be confirmed away, and ends by itself once they are heard. `drover kill UUID` ends those that are truly dead.',
    ],
    rules: ['DroverFrozen'],
  },
  outage: {
    severity: 'critical',
    when: 'For a minute no command could be recorded, so nothing is rented or destroyed. Rentals go on billing. The notifier sends this straight to the webhook, and it is in no list of alerts.',
    next: "Check the free space on NATS's disk, then that NATS and the controller run. If it will take long, destroy rentals in vast.ai's console.",
    more: [
      'The disk is full: free some space, and Drover goes on by itself. Never delete files under `jetstream/`.',
      'NATS is down: start it again. If it comes back empty, the fleet freezes.',
      'The controller does not answer: read its log, and start it again.',
    ],
    rules: ['DroverCommandsFailing'],
  },
  over_budget: {
    severity: 'critical',
    when: 'A cap is exceeded.',
    next: 'Drain workers with `drover drain UUID`, or raise the cap with `drover config`.',
    rules: ['DroverOverBudget'],
  },
  money_running_out: {
    severity: 'warning',
    when: 'At the present rate, `max_daily_usd` runs out within six hours or `max_monthly_usd` within two days. Or 90% of one is spent.',
    next: 'To go on proving, raise the cap with `drover config`. Outside `auto`, drain the workers yourself before then.',
  },
  overcharge: {
    severity: 'warning',
    when: "vast.ai's bill for a rental is over 5% and ten cents above the most that its prices allow.",
    next: "Compare it with the charges in vast.ai's console, and ask its support for a refund. `drover ban MACHINE` ends the rental.",
    more: [
      'The budgets count the bill, and the planner prices the overcharge into that machine. A corrected charge takes both back.',
      'A custom worker that moves much data can cause this on an honest machine, because Drover does not count that traffic.',
    ],
  },
  rollout_halted: {
    severity: 'warning',
    when: 'A successor was killed before it took over, so no more workers are replaced.',
    next: 'Read `drover why UUID` of the successor. Mend or undo the settings, and run `drover rollout` again.',
  },
  'service:agent:rollout_waits': {
    severity: 'warning',
    when: 'A roll-out can launch no successor.',
    next: 'Make room for one more worker under the cap that it names, or run `drover rollout --cancel`.',
  },
  'service:agent:priced_out': {
    severity: 'warning',
    when: 'Work waits, the fleet is empty, and a cap allows none of the offers.',
    next: "Raise the cap that it names with `drover config`, or wait for the next day's or month's money.",
  },
  still_billing: {
    severity: 'critical',
    when: 'A killed rental is not gone after ten times `monitor_interval_s`.',
    next: "Destroy the rental in vast.ai's console, then check the provisioner with `drover doctor`.",
    rules: ['DroverKilledStillBilling'],
  },
  key_rejected: {
    severity: 'critical',
    when: 'vast.ai rejects `VAST_API_KEY`, so nothing can be rented or destroyed.',
    next: "Make a new key in vast.ai's console, set `VAST_API_KEY`, and restart Drover or its provisioner.",
  },
  no_gateway: {
    severity: 'critical',
    when: 'No gateway has run for a minute, so workers cannot report.',
    next: "Read the gateway's log, and start it again. No worker is killed for its silence meanwhile.",
  },
  low_credit: {
    severity: 'warning, and critical under three hours',
    when: "The account has less than a day's credit. It is read every ten listings.",
    next: "Add credit in vast.ai's console, or lower `max_dph` to make it last.",
    rules: ['DroverCreditLow'],
  },
  market_unreadable: {
    severity: 'warning',
    when: 'Listings have failed for twice `monitor_interval_s`.',
    next: 'Run `drover doctor`, and check that the provisioner runs. If vast.ai itself is down, wait: the fleet stays as it is.',
  },
  'service:create_refused': {
    severity: 'warning',
    when: 'vast.ai refused a launch for want of credit, or for its spending limit. It ends with the next rental.',
    next: "Add credit in vast.ai's console, or have the account's spending limit raised.",
  },
  rental: {
    severity: 'warning',
    when: 'A rental turned up late, or twice.',
    next: "Compare `drover status` with vast.ai's console. If they agree, acknowledge the alert.",
  },
  bid: {
    severity: 'warning',
    when: 'vast.ai refused a change of bid, so the bid before it stands.',
    next: 'Read the reason in the alert. Bid again, or kill the rental if it is outbid.',
  },
  launches_suspended: {
    severity: 'warning',
    when: 'Three launches in a row failed. Single probes follow, until one boots.',
    next: 'Mend what the alert names. `drover why UUID` on a failed one shows more.',
  },
  nodes_failing: {
    severity: 'warning',
    when: "Curio's provers fail task after task, and none succeeds.",
    next: "Read the errors in Curio's task history. Drain the rentals while you mend the cause.",
  },
  worker_suspended: {
    severity: 'warning',
    when: 'A worker that is held, or your own, has stopped working. It is no capacity.',
    next: 'Find the fault with `drover why UUID`. If it does not return once mended, run `drover drain UUID --take-back`.',
  },
  demand_stale: {
    severity: 'warning',
    when: 'The demand feed is older than `demand_stale_s`, so the fleet is not resized.',
    next: 'Run `drover doctor`, and check the demand service, or whatever posts to `/api/demand`.',
  },
  'service:demand:unreadable': {
    severity: 'warning',
    when: 'Two readings of demand in a row failed, wholly or in part.',
    next: 'Mend the cause that the alert names, such as a missing `GRANT SELECT`. `drover doctor` takes a new reading.',
  },
  not_attached: {
    severity: 'warning',
    when: 'Curio has proofs to do or workers wait for them, and it has never called, or has stopped.',
    next: "Check that Curio's node with the [Cuzk] layer runs, and that `Cuzk.Address` leads to the dispatcher. If workers find their own work, set `worker_mode=custom`.",
  },
  underfed: {
    severity: 'warning',
    when: 'Workers idle while tasks wait unclaimed in Curio.',
    next: 'Raise `Cuzk.MaxPending`, or give the calling node more cores.',
  },
  short_timeout: {
    severity: 'warning',
    when: "Curio's `ProveTimeout` is less than `wait_slo_s` plus a boot.",
    next: 'Raise `Cuzk.ProveTimeout` in Curio, or lower `wait_slo_s`.',
  },
  'service:dispatcher:spool_full': {
    severity: 'critical',
    when: "Curio's calls are refused for want of room, and each refusal costs a task an attempt.",
    next: "Free space on the spool's disk and raise `DROVER_SPOOL_GB`, or lower `Cuzk.MaxPending`.",
    rules: ['DroverSpoolFilling'],
  },
  'service:dispatcher:no_worker_for_job': {
    severity: 'warning',
    when: 'A job waits that no rental may take, and no own machine is there.',
    next: 'Join a machine of your own with `DROVER_OWN_TOKEN`, or change the setting that the alert names.',
  },
  'service:dispatcher:jobs_come_back': {
    severity: 'warning',
    when: 'Curio refused the proofs of two machines for one job.',
    next: "Read that task's errors in Curio, and check that its node has the verifying keys.",
  },
  'service:agent:standstill': {
    severity: 'warning',
    when: 'For an hour work waits or is about to, and every running worker is idle or nothing is completed. They go on billing.',
    next: 'Find why no work reaches them, with `drover jobs` and `drover logs UUID`. Drain them if it will take long.',
  },
  'service:agent:no_offer': {
    severity: 'warning',
    when: 'For twice `monitor_interval_s` a launch is wanted, and the search fails, or the fleet is empty and no offer suits.',
    next: 'Look at `drover offers`, then widen `offer_filter` or lift a ban.',
  },
  'service:agent:model_failed': {
    severity: 'warning',
    when: 'The model failed, so the planner decides until it works again.',
    next: 'Run `drover doctor` for its address, key and quota, then `drover agent check`.',
    rules: ['DroverModelFailing'],
  },
  'service:agent:tokens_used_up': {
    severity: 'warning',
    when: 'The model has used `max_daily_tokens`, so the planner decides until 00:00 UTC.',
    next: "Look at the runs on the Agent page for what woke it so often, and raise the limit if the day's use is right.",
  },
  unread_instruction: {
    severity: 'warning',
    when: "An operator's instruction stands and no model can read it, so the planner's launches wait for approval.",
    next: 'Approve or reject the launches in `drover actions`, or withdraw the instruction with `drover instructions`.',
  },
  'service:agent:plan_undone': {
    severity: 'warning',
    when: "The model keeps leaving the planner's proposal undone.",
    next: 'Look in `drover instructions` for one that holds it back, and test the model with `drover agent check`.',
  },
  'service:agent:instructions_overflow': {
    severity: 'warning',
    when: "The operators' messages have outgrown their share of `context_tokens`.",
    next: 'Withdraw old ones with `drover instructions withdraw ID`, or raise `context_tokens`.',
  },
  agent: {
    severity: 'as the model chooses',
    when: 'The model asks for a person. The words are its own.',
    next: 'Check its claim against `drover status`, and answer with `drover ask`.',
  },
  'service:unconfirmed_workers': {
    severity: 'warning',
    when: 'A new worker was refused, because the join token, or the tokenless workers, have `DROVER_MAX_UNCONFIRMED` workers whose rentals vast.ai has not confirmed. Launched workers and own machines are not affected.',
    next: 'Look at `drover status --all`. If the workers are yours, raise `DROVER_MAX_UNCONFIRMED`. If not, change `DROVER_JOIN_TOKEN` or stop admitting tokenless workers, and kill them.',
  },
  'service:space:disk': {
    severity: 'warning under 1 GB, and critical under 200 MB',
    when: "The data folder's file system is filling.",
    next: 'Free some space, or grow the disk. Never delete files under `jetstream/`.',
  },
  'service:space:jetstream': {
    severity: 'warning within 500 MB of the limit, and critical within 100 MB',
    when: 'JetStream is near its storage limit.',
    next: "Raise `max_file_store` or the account's limit, or grow NATS's volume.",
  },
  'service:unrecorded': {
    severity: 'warning',
    when: 'NATS refused events for a while, and takes them again. Commands in that time got 503.',
    next: "Find what filled the disk or the storage limit, and remove any size limit on `FLEET`. Compare `drover status` with vast.ai's console, then acknowledge the alert.",
  },
  'service:stuck': {
    severity: 'critical',
    when: 'The projector or the notifier keeps failing on the log. It skips nothing.',
    next: "Check NATS, the database and their disks, and read the service's log. It catches up by itself once they work.",
    rules: ['DroverConsumerBehind'],
  },
  'service:read_model:unreadable': {
    severity: 'warning',
    when: "An operator's read found damage, or has failed for 30 seconds. Workers and the rules do not need the read model.",
    next: 'Check that the database and the projector run. Damaged SQLite is made again by itself; for damaged PostgreSQL, run `drover rebuild`.',
  },
  'service:read_model:replaced': {
    severity: 'warning',
    when: 'The SQLite read model was damaged, and is made again from the log. Nothing is lost.',
    next: 'Check the disk, which may hold the log too, and take a `drover backup`. Then delete the `.damaged` file, and acknowledge the alert.',
  },
  'service:webhook': {
    severity: 'warning',
    when: 'Four calls of the webhook in a row failed. Messages wait, and the ping stops.',
    next: 'Check `DROVER_WEBHOOK_URL` and its receiver, and read `drover alerts` meanwhile.',
    rules: ['DroverWebhookBehind'],
  },
  service_down: {
    severity: null,
    when: 'No replica of a service has been active for two minutes.',
    next: "Read that service's log, and start it again. If all are down, look at NATS first.",
    rules: ['DroverServiceDown'],
  },
  source_stale: {
    severity: null,
    when: 'A source of data has been stale for ten minutes.',
    next: 'Run `drover doctor`. `drover alerts` has the cause, if Drover knows it.',
    rules: ['DroverSourceStale'],
  },
  jobs_stuck: {
    severity: null,
    when: "Curio's calls have waited for two hours, and none is being answered.",
    next: 'See in `drover status` why no worker runs: the mode, a cap, or launches that wait for approval.',
    rules: ['DroverJobsStuck'],
  },
  jobs_failing: {
    severity: null,
    when: 'Many jobs fail, time out or come back from Curio.',
    next: 'Read the errors in `drover jobs`. If one machine has them all, ban it. If all do, check `image` and Curio.',
    rules: ['DroverJobsFailing'],
  },
  appends_slow: {
    severity: null,
    when: 'Storing an event takes over 250 ms.',
    next: "Look at the load on NATS's disks, and at the network between its servers.",
    rules: ['DroverAppendsSlow'],
  },
  other: {
    severity: 'any',
    when: 'An alert of a kind that this release does not know.',
    next: 'Look at `drover status`, and run `drover doctor`.',
  },
} satisfies Record<string, Remedy>;

export type AlertKind = keyof typeof REMEDIES;

const isKind = (text: string): text is AlertKind => Object.hasOwn(REMEDIES, text);

export function kindOf(key: string): AlertKind {
  // Logs of 0.1.0 hold this one.
  if (key === 'network_suspected') return 'frozen';
  const words = key.split(':', 3);
  const starts = words.map((_, index) => words.slice(0, index + 1).join(':'));
  return starts.findLast(isKind) ?? 'other';
}

/** An entry's heading, which is also its anchor both in Markdown and in HTML. */
export const headingOf = (kind: string): string =>
  kind.replace(/^service:/, '').replaceAll(':', '-');

/** Where the operators' port serves the page. */
export const REMEDIES_PATH = '/remedies';

export function remedyFor(key: string): { next: string; path: string } {
  const kind = kindOf(key);
  return { next: REMEDIES[kind].next, path: `${REMEDIES_PATH}#${headingOf(kind)}` };
}

/** A path on the operators' port as a link to pass on, so with no password. */
export const linkOn = (operatorsUrl: string, path: string): string =>
  operatorsUrl.replace(/\/\/[^/]*@/, '//') + path;

/** An entry's paragraphs, for the docs and for the gateway's page alike. */
export function paragraphsOf(kind: string, { severity, when, rules = [] }: Remedy): string[] {
  const names = rules.map((rule) => `\`${rule}\``).join(', ');
  const sources = [
    ...(severity === null ? [] : [`Alert \`${kind}\`: ${severity}.`]),
    ...(names ? [`Prometheus: ${names}.`] : []),
  ];
  return [sources.join(' '), when];
}
