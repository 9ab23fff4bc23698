import { MarketplaceError, type Marketplace } from '@drover/marketplace';
import { Counter, type Registry } from 'prom-client';

/** The same marketplace, with its calls counted by kind and outcome. */
export function metered(marketplace: Marketplace, registry: Registry): Marketplace {
  const calls = new Counter({
    name: 'drover_marketplace_calls_total',
    help: 'Calls to the marketplace, by kind and outcome',
    labelNames: ['kind', 'outcome'],
    registers: [registry],
  });

  async function count<T>(
    kind: string,
    call: Promise<T>,
    outcomeOf: (value: T) => string = () => 'ok',
  ): Promise<T> {
    try {
      const value = await call;
      calls.inc({ kind, outcome: outcomeOf(value) });
      return value;
    } catch (error) {
      calls.inc({ kind, outcome: error instanceof MarketplaceError ? error.kind : 'error' });
      throw error;
    }
  }

  const statusOf = ({ status }: { status: string }) => status;
  return {
    search: (terms, limit) => count('search', marketplace.search(terms, limit)),
    quote: (offerId, terms) => count('quote', marketplace.quote(offerId, terms), statusOf),
    readyToCreate: () => marketplace.readyToCreate(),
    create: (order) => count('create', marketplace.create(order), statusOf),
    changeBid: (id, bid) => count('change_bid', marketplace.changeBid(id, bid), statusOf),
    list: () => count('list', marketplace.list()),
    lookUp: (id) => count('look_up', marketplace.lookUp(id), (found) => (found ? 'ok' : 'gone')),
    destroy: (id) => count('destroy', marketplace.destroy(id)),
    credit: () => count('credit', marketplace.credit()),
    charges: (day) => count('charges', marketplace.charges(day)),
    containerLog: (id, lines) => count('logs', marketplace.containerLog(id, lines)),
  };
}
