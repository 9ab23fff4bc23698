export * from './clock';
export * from './commands';
export { after, type Context, type Decision, type Refusal, type RefusalCode } from './decision';
export * from './events';
export * from './model/access';
export * from './model/charge';
export * from './model/demand';
export * from './model/figures';
export * from './model/finding';
export * from './model/heartbeat';
export * from './model/jobs';
export * from './model/lifecycle';
export * from './model/offer';
export * from './model/remedies';
export * from './model/rental';
export * from './model/time';
export * from './model/traffic';
export * from './observed';
export * from './rates';
export { isLeaving, spentUnder, toLaunch } from './rules/allowances';
export { asksFirst, type Receipt } from './rules/approvals';
export { machineProblem } from './rules/bans';
export { bidsToPlace } from './rules/bid-changes';
export {
  bidFor,
  dphAtBid,
  LEAST_BID,
  MOST_BID,
  OVER_THE_FLOOR,
  raiseFor,
} from './rules/bid-prices';
export { budgetAfterStops, budgetOf, budgetProblem, capPassed, priceProblem } from './rules/budget';
export { daysToRead } from './rules/charges';
export { leavesAt } from './rules/contracts';
export type { CreateGrant, CreateOutcome } from './rules/create';
export { outsideProvers, unrecordedOf, workerAt } from './rules/curio-nodes';
export { isDueForDestruction } from './rules/destroy';
export { takeBackProblem } from './rules/drain';
export { deadlineOf, isDown } from './rules/health';
export { launchesLeft, launchPause } from './rules/launch-rate';
export type { Reachability } from './rules/loans';
export { agentOfferProblem } from './rules/offers';
export { SHORTEST_OUTAGE } from './rules/reachability';
export { Registration } from './rules/register';
export { rejection, REJECTION_LASTS } from './rules/rejections';
export { nextToReplace, outdatedBy, outdatedWorkers } from './rules/rollout';
export { runningOut } from './rules/running-out';
export {
  feedProblem,
  gpusLeftToFeed,
  HOW_TO_ATTACH,
  needsAnotherMachine,
  objectiveS,
} from './rules/sizing';
export { Caller, callerProblem } from './rules/worker-auth';
export { Schedule } from './schedule';
export * from './setting-checks';
export * from './settings';
export { bidHistoryAt, NO_BIDS, type BidHistory } from './state/bid-history';
export * from './state/bill';
export * from './state/evolve';
export * from './state/evolve-instance';
export * from './state/fleet';
export * from './state/instance';
export * from './state/job-record';
export { LAUNCH_WINDOW } from './state/launches';
export * from './state/machine';
export * from './state/messages';
export { isSuccessor } from './state/rollout';
export * from './state/snapshot';
export { tokensToday } from './state/tokens';
export * from './state/track-record';
export * from './text/performance-report';
export * from './text/problems';
export * from './text/runbook';
export * from './text/words';
