export * from './capacity/curio-nodes';
export * from './capacity/rate';
export * from './events';
export * from './model/demand';
export * from './model/finding';
export * from './model/heartbeat';
export * from './model/jobs';
export * from './model/labels';
export * from './model/lifecycle';
export * from './model/offer';
export * from './model/remedies';
export * from './model/rental';
export * from './settings';
export * from './model/shift';
export * from './model/time';
export * from './money/bill';
export * from './money/budget';
export { shiftLedger } from './money/ledger';
export * from './money/traffic';
export * from './offer-filter';
export * from './rules';
export { asksFirst, type Receipt } from './rules/agent/actions';
export { takeBackProblem } from './rules/agent/intents';
export {
  launchesLeft,
  launchPause,
  offerProblem,
  rejection,
  REJECTION_LASTS,
} from './rules/agent/launch-limits';
export {
  after,
  type Context,
  type Decision,
  type Refusal,
  type RefusalCode,
} from './rules/decision';
export type { Reachability } from './rules/dispatch/loans';
export {
  feedProblem,
  gpusLeftToFeed,
  HOW_TO_ATTACH,
  needsAnotherMachine,
  objectiveS,
} from './rules/dispatch/sizing';
export { machineProblem, priceProblem } from './rules/launch';
export { isDown } from './rules/market/condition';
export type { CreateGrant, CreateOutcome } from './rules/market/create';
export { leavesAt } from './rules/watch/contracts';
export { Schedule } from './rules/watch/schedule';
export { unrecordedOf } from './rules/watch/curio-nodes';
export { deadlineOf, type Deadline } from './rules/watch/deadlines';
export { SHORTEST_OUTAGE } from './rules/watch/listening';
export { callerProblem, Caller } from './rules/worker/caller';
export { Registration } from './rules/worker/register';
export * from './observed/clock';
export type { WorkerHealth } from './observed/worker-health';
export * from './observed/observed';
export { shiftInstance, shiftMachine } from './state/clock-step';
export * from './state/messages';
export * from './state/evolve';
export * from './state/evolve-instance';
export * from './state/fleet';
export * from './state/instance';
export * from './state/job-record';
export * from './state/machine';
export * from './state/models';
export * from './state/snapshot';
export * from './state/track-record';
export * from './text/performance-report';
export * from './text/runbook';
export * from './text/words';
