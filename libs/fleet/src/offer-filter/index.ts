export { filterProblem, parseFilter, type Condition, type OfferFilter } from './parse';
export { matchesFilter } from './match';
