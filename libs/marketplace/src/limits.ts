// What vast.ai allows in an order, on a page, and between calls.
import { LEAST_BID, MOST_BID, SECOND } from '@drover/fleet';
import type { Order } from './marketplace';

const MIN_DISK_GB = 8;

export const LISTING_PAGE_SIZE = 25;

/** The least time that vast.ai documents between two calls of a kind. */
export const CALL_GAPS = { create: 4.5 * SECOND, change_bid: 5.5 * SECOND, charges: SECOND };

// Where vast.ai's documents disagree, these are the smallest of their figures.
const MAX_BYTES = { image: 1024, label: 256, onstart: 4048, variable: 256, env: 32_768 };

type Size = [what: string, text: string, limit: number];

/** Why vast.ai would not take an order, or null. It names a variable but never quotes a value. */
export function orderProblem(order: Omit<Order, 'offer_id'>): string | null {
  if (!order.image.trim()) return 'the image is empty';
  if (!(order.disk_gb >= MIN_DISK_GB)) return `the disk must be at least ${MIN_DISK_GB} GB`;
  if (order.bid !== undefined && !(order.bid >= LEAST_BID && order.bid <= MOST_BID.create)) {
    return `the bid must be from $${LEAST_BID} to $${MOST_BID.create} an hour`;
  }

  return (
    oversized([
      ['the image name', order.image, MAX_BYTES.image],
      ['the label', order.label, MAX_BYTES.label],
      ['onstart', order.onstart, MAX_BYTES.onstart],
    ]) ?? envProblem(order.env)
  );
}

export function envProblem(env: Order['env']): string | null {
  const variables = Object.entries(env);
  return oversized([
    ...variables.flatMap(([name, value]): Size[] => [
      ["a variable's name", name, MAX_BYTES.variable],
      [`the value of ${name}`, value, MAX_BYTES.variable],
    ]),
    ['the environment', variables.map((pair) => pair.join('=')).join(' '), MAX_BYTES.env],
  ]);
}

function oversized(sizes: Size[]): string | null {
  for (const [what, text, limit] of sizes) {
    const bytes = Buffer.byteLength(text);
    if (bytes > limit) return `${what} has ${bytes} bytes, and vast.ai allows ${limit}`;
  }
  return null;
}
