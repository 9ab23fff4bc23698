import { HOUR, MINUTE } from '@drover/fleet';
import { planFor } from '../plan';
import { bid, biddable, history, input, NOW, queue, worker, workers } from '../testing/inputs';

const offers = Array.from({ length: 60 }, (_, at) => biddable(at + 1, { inet_down_cost: 0.0026 }));
const [CALM, ROUGH, HOPELESS] = [history(200, 10), history(200, 60), history(10, 30)];

const planned = ({ settings = {}, ...changes }) =>
  planFor(
    input({ offers, bid_history: CALM, settings: { bids: 'auto', ...settings }, ...changes }),
  );

function kinds(changes) {
  const { launches } = planned(changes);
  const bids = launches.filter((launch) => launch.bid).length;
  return { bids, on_demand: launches.length - bids };
}

describe('the mix', () => {
  it('bids for work with time to spare, and says why in dollars', () => {
    const { launches, explanation } = planned({ demand: queue(250) });
    expect(launches).toMatchObject(Array(5).fill({ bid: 0.36, dph: 0.39 }));
    expect(explanation).toMatch(/^Launch 5 workers \(5 bids, 325 proofs\/h, \$1.95\/h\)/);
    expect(explanation).toMatch(/\$0\.0097 on a bid and \$0\.0134 on demand: going by 200 h/);
  });

  it('makes more bids for the same work where they are lost more often', () => {
    const bids = (bid_history) => kinds({ demand: queue(650), bid_history }).bids;
    expect(bids(CALM)).toBeGreaterThan(10);
    expect(bids(ROUGH)).toBeGreaterThan(bids(CALM));
  });

  it('rents on demand for work near its deadline', () => {
    const demand = queue(300, { oldest_wait_s: 5400 });
    expect(kinds({ demand }).on_demand).toBeGreaterThan(5);
    expect(planned({ demand }).explanation).toContain('cannot wait for a lost bid');
  });

  it('keeps min_proofs_hr on demand, and does not leave it to bids', () => {
    const settings = { min_proofs_hr: 130 };
    expect(kinds({ settings })).toEqual({ bids: 0, on_demand: 2 });
    const idle = { idle_since: NOW - HOUR };
    const instances = [...workers(2, idle), bid('a', idle), bid('b', idle)];
    expect(planned({ settings, instances }).stops).toMatchObject([{ uuid: 'a' }, { uuid: 'b' }]);
  });

  it('tries only a few bids until some have lasted', () => {
    const demand = queue(1300);
    expect(kinds({ demand, bid_history: history(0, 0) }).bids).toBe(3);
    expect(kinds({ demand, bid_history: history(3, 0) }).on_demand).toBe(0);
  });

  it('makes none where they are hopeless, even if nothing else fits the budget', () => {
    const changes = { demand: queue(300), bid_history: HOPELESS };
    expect(kinds(changes)).toEqual({ bids: 0, on_demand: 5 });
    expect(planned(changes).explanation).toMatch(/\$0\.0[3-9]\d+ on a bid.* lost after 2\d min/);
    expect(kinds({ ...changes, budget: { dph: 0.5 } })).toEqual({ bids: 0, on_demand: 0 });
  });

  it('is not put off by a little bad luck', () => {
    const { launches, explanation } = planned({ demand: queue(10), bid_history: history(1, 2) });
    expect(launches).toMatchObject([{ bid: 0.36 }]);
    expect(explanation).toContain('worth a trial');
  });

  it('replaces a long-serving worker by a bid where bids last, and only there', () => {
    const instances = [worker('old', { since: NOW - 24 * HOUR })];
    const launches = (bid_history) =>
      planned({ instances, demand: queue(20), bid_history }).launches;
    expect([launches(CALM), launches(ROUGH)]).toMatchObject([[{ replaces: 'old', bid: 0.36 }], []]);
  });
});

describe('an outbid worker', () => {
  const outbid = bid('lost', { state: 'outbid' });
  const busy = { instances: [worker('a'), outbid], demand: queue(100, { running: 1 }) };

  it('is waited for while there is work', () => {
    expect(planned(busy)).toMatchObject({ launches: [], stops: [] });
    expect(planned(busy).explanation).toContain('65 proofs/h running and 65 proofs/h outbid');
  });

  it('is never all that work is left to', () => {
    const demand = queue(1, { oldest_wait_s: 3000 });
    expect(kinds({ instances: [outbid], demand })).toEqual({ bids: 0, on_demand: 1 });
  });

  it('has its bid raised before another machine is booted, within the budget', () => {
    const instances = [bid('lost', { state: 'outbid' }, { bid: 0.42, dph: 0.45 })];
    const changes = { instances, demand: queue(60) };
    expect(planned(changes)).toMatchObject({ raises: [{ uuid: 'lost', bid: 0.42 }], launches: [] });
    expect(planned({ ...changes, budget: { dph: 0.05 } }).raises).toEqual([]);
    expect(planned({ ...changes, bid_history: HOPELESS }).raises).toEqual([]);
  });

  it.each([
    ['there is no work', { instances: [outbid] }, 'ample without it'],
    ['bids are hopeless', { ...busy, bid_history: HOPELESS }, 'and $0.75 on demand'],
    ['a launch needs its dollars', { ...busy, demand: queue(300), budget: { dph: 0.1 } }, 'budget'],
    [
      'a launch needs its place',
      { ...busy, demand: queue(300), budget: { instances: 0 } },
      'budget',
    ],
  ])('goes when %s, unless it is held', (_, changes, why) => {
    const reason = expect.stringContaining(why);
    expect(planned(changes).stops).toEqual([{ uuid: 'lost', cause: 'outbid', reason }]);
    expect(planned(changes).explanation).toContain(planned(changes).stops[0].reason);
    const instances = changes.instances.map((one) => ({ ...one, held: true }));
    expect(planned({ ...changes, instances }).stops).toEqual([]);
  });

  it('is given scale_down_after_s to resume, and stays while only the launch limit binds', () => {
    const instances = [bid('lost', { state: 'outbid', since: NOW - MINUTE })];
    expect(planned({ instances }).stops).toEqual([]);
    expect(
      planned({ ...busy, demand: queue(300), budget: { launches: 0, dph: 0.1 } }).stops,
    ).toEqual([]);
  });

  it('goes first over a cap', () => {
    expect(planned({ ...busy, budget: { dph: -0.2 } }).stops).toMatchObject([{ uuid: 'lost' }]);
  });
});
