import type { Offer } from '@drover/fleet';
import type { SearchResult, Terms } from './marketplace';

/** What the fleet knows of which offers it would rent. */
export interface Preferences {
  /** Machines that are banned, or skipped for now. */
  excluded: readonly number[];
  isEligible(offer: Offer): boolean;
}

export const ANY_OFFER: Preferences = { excluded: [], isEligible: () => true };

/** vast.ai does not document its cap on rows. This is the lowest that has been reported. */
const SURE_ROWS = 64;
const FURTHER_SEARCHES = 3;

/** With so many of a GPU model to choose from, its dearer offers are not worth their rows. */
const ENOUGH_OF_A_MODEL = 16;

/** Gives the limit that it applied, which may be lower than the one asked for. */
type Search = (terms: Terms, limit: number) => Promise<SearchResult & { limit: number }>;

/**
 * vast.ai sorts by the hour's price and has no paging, while the best offer is the cheapest by the
 * proof. So the whole market is read if one reply holds it, and otherwise further searches look
 * past what was seen for the GPU models that still lack eligible offers.
 */
export async function searchMarket(
  search: Search,
  terms: Terms,
  limit: number,
  preferences: Preferences,
): Promise<SearchResult> {
  let page = await search(terms, limit);
  let { offers, rows } = page;
  for (let left = FURTHER_SEARCHES; left > 0; left--) {
    if (page.rows < Math.min(page.limit, SURE_ROWS)) break;
    const eligible = offers.filter((offer) => preferences.isEligible(offer));
    const seen = offers.map(({ machine_id }) => machine_id);
    const except = {
      machine_id: [...new Set([...seen, ...preferences.excluded])],
      gpu_name: plentifulModels(eligible),
    };
    try {
      page = await search({ ...terms, except }, SURE_ROWS);
    } catch (error) {
      if (eligible.length === 0) throw error;
      break;
    }
    rows += page.rows;
    offers = [...offers, ...page.offers];
    if (page.offers.length === 0) break;
  }
  return { offers: offers.toSorted((a, b) => a.dph_total - b.dph_total), rows };
}

function plentifulModels(offers: Offer[]): string[] {
  const names = offers.map(({ gpu_name }) => gpu_name);
  return [...new Set(names)].filter(
    (model) => names.filter((name) => name === model).length >= ENOUGH_OF_A_MODEL,
  );
}
