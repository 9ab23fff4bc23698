export * from './marketplace';
export * from './offer-cache';
export * from './order-limits';
export type { Preferences } from './market-search';
export { createOutcome } from './vast/create-outcome';
export { offersIn, quoteIn, searchFilter } from './vast/offers';
export { toRental } from './vast/rentals';
export { Reply } from './vast/reply';
export { VastClient } from './vast/vast-client';
