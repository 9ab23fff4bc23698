import { DAY, HOUR } from '..';
import { Scenario } from '../testing/scenario';

let drover: Scenario;
beforeEach(() => (drover = new Scenario()));

describe('a launch', () => {
  it.each([
    ['no_image', { image: null }],
    ['max_dph', { max_dph: 0 }],
    ['max_dph', { max_dph: 0.49 }],
    ['max_instances', { max_instances: 0 }],
    ['max_daily_usd', { max_daily_usd: 1 }],
    ['max_monthly_usd', { max_monthly_usd: 1 }],
  ])('is refused with %s under %j', (code, settings) => {
    drover.configure(settings);

    expect(drover.launch(1)).toMatchObject({ refusal: { code }, recorded: [] });
  });

  it('fits a cap exactly', () => {
    drover.configure({ max_dph: 0.3 });
    [1, 2, 3].forEach((id) => drover.quote(id, { dph_total: 0.1 }));

    expect([1, 2, 3].flatMap((id) => drover.launch(id).recorded)).toHaveLength(3);
  });

  it('counts against the budget until it is confirmed gone', () => {
    drover.configure({ max_dph: 0.5 });
    const uuid = drover.rented(1);
    drover.list(drover.row(uuid));
    drover.send('operator.kill', { uuid });
    expect(drover.launch(2).refusal.code).toBe('max_dph');

    drover.lookUp(1);
    expect(drover.launch(2).recorded).toEqual(['launching']);
  });

  it('caps the price of its download, whoever asks', () => {
    drover.configure({ mode: 'auto', target_proofs_hr: 100, worker_mode: 'custom', max_dph: 3 });
    drover.demand(50);
    drover.list();
    drover.quote(1, { inet_down_cost: 1 });
    drover.quote(2, { inet_down_cost: 0.004 });

    expect(drover.launch(1, { force: true }).refusal.message).toContain('$144.00');
    expect(drover.agent('launch', { offer_id: 1 }).refusal.code).toBe('max_boot_usd');
    expect(drover.launch(2).recorded).toEqual(['launching']);
  });

  it('counts what was spent today, until the next day', () => {
    drover.configure({ max_dph: 100 });
    drover.quote(1, { dph_total: 20 });
    const uuid = drover.rented(1);
    drover.now += HOUR;
    drover.list(drover.row(uuid));
    drover.send('operator.kill', { uuid });
    drover.lookUp(1);
    drover.configure({ max_daily_usd: 21 });
    expect(drover.launch(2).refusal.message).toContain(
      'the $1.00 that max_daily_usd ($21.00) leaves today',
    );

    drover.now += DAY / 2;
    expect(drover.launch(2).recorded).toEqual(['launching']);
  });

  it('happens once for one key, and once for one offer', () => {
    const { reply } = drover.launch(1, { key: 'k' });

    expect(drover.launch(1, { key: 'k' })).toEqual({ reply, recorded: [] });
    expect(drover.launch(2, { key: 'k' }).refusal.code).toBe('key_reused');
    expect(drover.launch(1).refusal.code).toBe('offer_taken');
  });

  it('never goes ahead on an unknown price', () => {
    drover.quotes.set(1, { status: 'unavailable', reason: 'timeout' });

    expect(drover.launch(1).refusal.code).toBe('market_unreadable');
  });

  it('skips a machine that failed for a day, and for longer each time', () => {
    const failOn = (id) => {
      drover.quote(id, { machine_id: 9 });
      drover.boot(drover.rented(id), 1);
      drover.lookUp(id);
    };
    const skippedFor = () => Date.parse(drover.launch(3).refusal.retry_at) - drover.now;
    drover.quote(3, { machine_id: 9 });

    failOn(1);
    expect(skippedFor()).toBe(DAY);
    drover.now += DAY;
    failOn(2);
    expect(skippedFor()).toBe(2 * DAY);
    expect(drover.launch(3, { force: true }).recorded).toEqual(['launching']);
  });
});
