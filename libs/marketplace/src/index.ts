export * from './marketplace';
export * from './marketplace-error';
export * from './offer-cache';
export * from './order-limits';
export { createOutcome } from './vast/create-outcome';
export { offersIn, quoteIn, searchFilter } from './vast/offers';
export { toRental } from './vast/rentals';
export { Reply } from './vast/reply';
export { VastClient, type VastOptions } from './vast/vast-client';
