export { offerEstimate } from './choose/offers';
export type { Plan } from './explain';
export type { Memory } from './memory';
export { EPSILON } from './numbers';
export { rentable, type PlanRequest } from './observe/observe';
export * from './observe/situation';
export { memoryAfter, plan } from './plan';
