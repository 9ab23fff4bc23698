import type { Page } from '@drover/api';
import type { Stream } from '@drover/bus';

/** The stretch of a stream that a page asks for, or null if there is nothing in it. */
export async function rangeOf(
  stream: Pick<Stream<unknown>, 'head'>,
  { after = 0, limit, tail }: Partial<Page>,
): Promise<{ after: number; limit: number | undefined } | null> {
  const head = await stream.head();
  if (after >= head) return null;
  return { after: Math.max(after, head - (tail ?? head)), limit };
}
