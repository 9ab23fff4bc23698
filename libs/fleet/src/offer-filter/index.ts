export { filterProblem, forSearch, parseFilter, type Condition, type OfferFilter } from './parse';
export { matchesFilter } from './match';
export { leastInetDown } from './bandwidth';
