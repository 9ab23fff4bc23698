export * from './model/demand';
export * from './model/heartbeat';
export * from './model/offer';
export * from './model/rental';
export * from './model/settings';
export * from './model/time';
export * from './offer-filter';
