import { DEFAULT_SETTINGS, DemandFigures, MINUTE, Settings } from '@drover/fleet';
import { eventually } from '../../../../test/support/eventually';
import { order } from '../testing/orders';
import { startStandIn } from '../testing/stand-in-drover';
import { demoMarket, startMarket } from './demo-market';
import { DEMO_SETTINGS, DEMO_SPEEDUP } from './settings';
import { startSimulation } from './start-simulation';
import { turnOver } from './turnover';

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

describe('running', () => {
  let drover, market, simulation, problems;

  beforeEach(async () => {
    problems = [];
    drover = await startStandIn();
    market = await startMarket({ speedup: 6000 });
    const onProblem = (message) => problems.push(message);
    simulation = startSimulation({
      market,
      operatorsUrl: drover.url,
      adminToken: 'admin',
      onProblem,
    });
  });

  afterEach(async () => {
    await simulation.stop();
    await market.close();
    drover.close();
  });

  it('shows a failed benchmark, a watchdog death, and a queue that is served', async () => {
    for (const { offer_id } of market.model.onOffer(Date.now()).slice(0, 3)) {
      market.model.rent(
        Date.now(),
        order(offer_id, { DROVER_WORKER_URL: drover.url, MIN_RATE: '30' }),
      );
    }
    await eventually(() => {
      expect(drover.heartbeats().find(({ gave_up }) => gave_up).host.prover_exit_code).toBe(137);
      expect(drover.to('/api/demand').some(({ body }) => body.completions_per_hr > 0)).toBe(true);
      expect([drover.to('/bench-done').length, drover.to('/running').length]).toEqual([3, 2]);
    });
    const [{ headers, body }] = drover.to('/api/demand');
    expect(headers.authorization).toBe('Bearer admin');
    expect(DemandFigures.parse(body).pending).toBeGreaterThanOrEqual(150);
  });

  it('says once that its figures are turned down', async () => {
    drover.failWith = 401;
    await eventually(() =>
      expect(drover.calls.filter(({ status }) => status === 401).length).toBeGreaterThan(2),
    );
    expect(problems).toEqual([expect.stringContaining('401')]);
  });
});
