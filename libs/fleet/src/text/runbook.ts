const BUILT_IN = `# Runbook

## A worker's life

| State | Meaning | Deadline |
| --- | --- | --- |
| launching | Rented and billing; the image is loading | register_timeout_s |
| registered | Fetching the proving parameters | params_timeout_s |
| params_done | Running its benchmark, which must reach min_rate | bench_timeout_s |
| bench_done | Starting the prover | bench_timeout_s |
| running | Taking work | heartbeat_timeout_s |
| draining | Finishing its work; it can be taken back with no boot | drain_timeout_s |
| killed | No longer wanted; it bills until it is confirmed destroyed | |

A boot takes up to an hour, and all of it is paid for. Drover itself kills a worker that misses
a deadline, fails its benchmark or fails jobs that others prove, and skips that machine for a day
or more. It bans the host of one that forges proofs.

## Sizing the fleet

- Booting workers count. Compare projected capacity, not running capacity, with what is needed.
- target_proofs_hr is a ceiling while demand lasts. min_proofs_hr is kept even with no demand.
- Choose offers by dollars per proof, not by price. Read the machine's notes first.
- Stop idle workers before busy ones. A stopped worker drains, so no proof is lost.
- Stale demand is unknown, not zero: neither launch nor stop.
- A capped queue is only ever topped up, so its length understates demand.

## Bids

- With bids=auto a launch may bid. A bid costs less, and can lose its GPUs at any moment.
- An outbid worker has not failed: ban nothing. Its jobs have gone elsewhere. It is no capacity
  and pays only for its disk, but its whole price stays in the budget.
- It may resume unasked, with no second boot. After outbid_timeout_s Drover destroys it.
- Stop one to free its place in the budget. Raise its bid only if the floor is above that bid.

## Refusals

| Code | What helps |
| --- | --- |
| target_reached | Nothing: enough is running or booting |
| cannot_feed | An operator attaches Curio, or raises its MaxPending |
| max_dph, max_daily_usd, max_monthly_usd, max_instances, max_boot_usd | A cheaper offer, or an operator raises the cap |
| rate_limited, launches_suspended | Wait until the time given |
| bid_too_low, bid_too_high, bids_off | Another offer, or a launch on demand |
| offer_gone, offer_taken, cooling_down, banned_machine | Another offer |
| demand_stale, market_unreadable, frozen, no_image | An operator; \`drover doctor\` says what to fix |
| held, own_machine, last_worker, below_minimum, rejected_recently | Leave that worker alone |
| idle_first | Stop the idle worker that the refusal names |

## Failures

| Finding | What to do |
| --- | --- |
| memory_watchdog | Prefer machines with more RAM; ban this one if it happens again |
| driver_crash | Ban the machine if it happens again |
| slow_download, broken_download | On one machine, its network. On many, the parameter server: alert |
| disk_full | An operator raises disk_gb |
| host_unreachable | On one machine, its host. On many, Drover's public URL: alert |
| slow_hardware | Nothing: its benchmark now counts against its offers |
| prover_crash | On many machines, the image or its settings: alert |
`;

/** Markdown: how the fleet is run, for people and the model alike, with the operator's additions. */
export const runbook = (operatorsPart: string): string =>
  operatorsPart.trim()
    ? `${BUILT_IN}\n## From the operator\n\n${operatorsPart.trim()}\n`
    : BUILT_IN;
