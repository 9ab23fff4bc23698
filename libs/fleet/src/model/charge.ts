import { z } from 'zod';

/** What the marketplace has charged for one rental on one UTC day, so far. */
export const Charge = z.object({
  vast_id: z.number(),
  label: z.string().nullable(),
  usd: z.number(),
});
export type Charge = z.infer<typeof Charge>;

/** A rental's whole bill so far, beside the most that its prices allow. */
export const Audit = z.object({ billed_usd: z.number(), most_usd: z.number() });
export type Audit = z.infer<typeof Audit>;

/** For the traffic that Drover does not count, such as the image's, and for rounding. */
const TOLERANCE = { share: 0.05, usd: 0.1 };

export const isOvercharge = ({ billed_usd, most_usd }: Audit): boolean =>
  billed_usd > most_usd * (1 + TOLERANCE.share) + TOLERANCE.usd;
