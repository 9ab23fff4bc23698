import { DAY, DEFAULT_SETTINGS, MINUTE, Settings } from '@drover/fleet';
import { DEMO_SETTINGS, DEMO_SPEEDUP, demoMarket, moveRivals, turnOver } from './demo';
import { Random } from './random';
import { order } from './testing/orders';

it('has settings that Drover accepts', () => {
  expect(Settings.safeParse({ ...DEFAULT_SETTINGS, ...DEMO_SETTINGS }).error).toBeUndefined();
});

it('opens in time whichever offers are rented, even one after the other', () => {
  for (let choice = 0; choice < 19; choice++) {
    const market = demoMarket();
    const rent = () => market.rent(0, order(market.onOffer(0)[choice].offer_id)).machine;
    const [slow, doomed] = [rent(), rent()];
    const boot = ({ pull_ms, params_ms, bench_ms }) => pull_ms + params_ms + bench_ms;
    const running = boot(slow) + boot(doomed);

    expect(slow.proofs_hr).toBeLessThan(DEMO_SETTINGS.min_rate);
    expect(doomed.fault).toBe('watchdog');
    expect(running / DEMO_SPEEDUP).toBeLessThan(MINUTE / 3);
    expect((running + doomed.fault_after_ms) / DEMO_SPEEDUP).toBeLessThan(MINUTE);
  }
});

it('replaces free machines, and never a rented one', () => {
  const market = demoMarket();
  const rented = market.rent(0, order()).machine.machine_id;
  const before = [...market.machines];
  for (let round = 0; round < 19; round++) turnOver(market, 0);
  expect(market.machines.size).toBe(20);
  expect(before.filter((machine) => market.machines.has(machine))).toMatchObject([
    { machine_id: rented },
  ]);
});

it('takes the GPUs from a bid now and then and gives them back, and never from another rental', () => {
  const [market, random] = [demoMarket(), new Random(1)];
  const bid = market.rent(0, { ...order(1001), bid: 9 });
  market.rent(0, order(1002));
  const contested = new Set();
  for (let now = 0; now < 10 * DAY; now += MINUTE) {
    moveRivals(market, random, now, MINUTE);
    for (const machine_id of market.auction.rivals.keys()) contested.add(machine_id);
  }
  expect(bid.resumptions).toBeGreaterThan(15);
  expect(bid.resumptions).toBeLessThan(45);
  expect([...contested]).toEqual([bid.machine.machine_id]);
});
