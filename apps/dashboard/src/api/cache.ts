import type { RouteName } from '@drover/api';
import { QueryClient } from '@tanstack/react-query';

/** Every query's key begins with the name of its route. */
export const cache = new QueryClient({
  defaultOptions: {
    // Drover may be on this computer, and so within reach when the browser thinks it is offline.
    queries: { networkMode: 'always', retry: false, staleTime: 1000 },
    mutations: { networkMode: 'always' },
  },
});

const wanted = new Set<RouteName>();
const refreshing = new Set<RouteName>();

/** Fetches a route again at once. Calls that arrive meanwhile share one more fetch. */
export function refresh(name: RouteName): void {
  wanted.add(name);
  if (!refreshing.has(name)) void refreshWhileWanted(name);
}

export function refreshAll(): void {
  for (const { queryKey } of cache.getQueryCache().getAll()) refresh(queryKey[0] as RouteName);
}

async function refreshWhileWanted(name: RouteName) {
  refreshing.add(name);
  const filter = { queryKey: [name] };
  while (wanted.delete(name)) {
    // A fetch that is under way may have been answered before the change.
    if (cache.isFetching(filter) > 0) wanted.add(name);
    const began = performance.now();
    await cache.invalidateQueries(filter, { cancelRefetch: false });
    // The dearer the answer, the longer the rest, so that a burst leaves the page responsive.
    const restMs = Math.min(3000, 100 + 4 * (performance.now() - began));
    await new Promise((resolve) => setTimeout(resolve, restMs));
  }
  refreshing.delete(name);
}
