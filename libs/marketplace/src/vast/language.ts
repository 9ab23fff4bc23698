// vast.ai's status words and filter language. Pure, so the rules and the browser can import them.
export { matchesFilter } from './filter/match';
export { filterProblem, type OfferFilter } from './filter/parse';
export * from './status';
