export * from './backtest';
export { DEFAULT_SCENARIO, perMinute, type Scenario } from './model/scenario';
export { toHtml } from './report/html';
export { describeGaps, toJson } from './report/summary';
export { toText } from './report/text';
export { toWorkerLines } from './report/workers';
export { arrivalsOf } from './trace/arrivals';
export { readTrace, type TraceFormat } from './trace/read';
export { MOST_DAYS } from './trace/trace';
