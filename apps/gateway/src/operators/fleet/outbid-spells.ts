import { isBid, type Instance, type Instant } from '@drover/fleet';

/** When a bid was without its GPUs, as its bill shows. A spell that goes on has no end. */
export function outbidSpells(instance: Instance): { from: Instant; to: Instant | null }[] {
  const { stretches } = instance.ledger;
  const isStopped = (index: number) => stretches[index]?.state === 'stopped';
  const edges = isBid(instance)
    ? stretches.filter((_, index) => isStopped(index) !== isStopped(index - 1))
    : [];
  return edges.flatMap(({ from, state }, index) =>
    state === 'stopped' ? { from, to: edges[index + 1]?.from ?? null } : [],
  );
}
