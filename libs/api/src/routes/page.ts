import { z } from 'zod';
import { atMost, seq } from '../shapes/fields';

const LONGEST_PAGE = 1000;

export const Page = z.object({
  after: seq.default(0),
  limit: atMost(LONGEST_PAGE).default(LONGEST_PAGE),
  tail: atMost(LONGEST_PAGE).optional().describe('Only the last so many'),
});
export type Page = z.infer<typeof Page>;
