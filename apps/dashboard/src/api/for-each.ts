const FAILURES_NAMED = 5;

/** One command for each item, in order. A failure does not stop the rest; all are thrown at the end. */
export async function sendForEach<Item>(
  items: readonly Item[],
  nameOf: (item: Item) => string,
  send: (item: Item) => Promise<unknown>,
): Promise<void> {
  const failures: string[] = [];
  for (const item of items) {
    try {
      await send(item);
    } catch (error) {
      if (items.length === 1) throw error;
      failures.push(`${nameOf(item)}: ${(error as Error).message}`);
    }
  }
  if (failures.length === 0) return;
  const tally = `${items.length - failures.length} accepted, ${failures.length} failed.`;
  throw new Error([tally, ...failures.slice(0, FAILURES_NAMED)].join('\n'));
}
