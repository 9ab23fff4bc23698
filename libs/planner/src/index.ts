export * from './input';
export type { Memory } from './memory';
export { estimateOffer, type EstimateContext, type OfferEstimate } from './offers/estimate';
export type * from './output';
export { plan } from './plan';
