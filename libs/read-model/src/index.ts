export { locationOf } from './database/connect';
export type { AlertRecord } from './projections/desk';
export type { Overview } from './projections/fleet';
export type { InstanceRecord } from './projections/instances';
export type { Period } from './reader/instances';
export * from './reader/read-model';
export { readVastManager, type VastManagerState } from './vast-manager';
export * from './writer';
