import { capacityOf, HOUR, MINUTE, objectiveS } from '..';
import { JOIN, OWN, Scenario } from '../testing/scenario';

const AUTO = { mode: 'auto', target_proofs_hr: 500 };
const NO_LOANS = { busy: [], drained: [], absent: [] };
const RESULTS = { period: 'first', done: 20, failed: 1, work_s: 1800, traffic_gb: 0.5 };

function readCurio(drover, pending, figures = {}) {
  const for_rentals = { pending, upcoming: [], oldest_wait_s: 600, arrivals_per_hr: null };
  const usual = { most_gpus: null, unclaimed: 0, need_machine: 0, call_timeout_s: null };
  drover.list(
    ...[...drover.fleet.instances.values()].flatMap((one) =>
      one.rental ? drover.row(one.uuid) : [],
    ),
  );
  const dispatch = { for_rentals, ...usual, ...figures };
  drover.demand(pending, { source: 'curio', running: 1, oldest_wait_s: 600, dispatch });
}

function attached(settings = AUTO) {
  const drover = new Scenario(settings);
  drover.send('dispatcher.loans', NO_LOANS);
  return drover;
}

const agentLaunch = (drover, offer_id) => drover.agent('launch', { offer_id }).refusal?.code;

describe('renting no more than Curio can feed', () => {
  it('rents nothing until Curio has called, and says how to attach it', () => {
    const drover = new Scenario(AUTO);
    drover.pass(MINUTE, () => readCurio(drover, 100, { most_gpus: 0 }));
    expect(agentLaunch(drover, 1)).toBe('cannot_feed');
    expect(drover.fleet.alerts.get('not_attached').message).toContain('Cuzk.Address');

    expect(drover.send('dispatcher.loans', NO_LOANS).recorded).toEqual(['attached']);
    drover.pass(MINUTE, () => readCurio(drover, 100));
    expect([agentLaunch(drover, 1), drover.alerts()]).toEqual([undefined, []]);
  });

  it('says so when Curio has stopped calling', () => {
    const drover = attached();
    drover.pass(MINUTE, () => readCurio(drover, 100, { most_gpus: 0, stopped: true }));
    expect(agentLaunch(drover, 1)).toBe('cannot_feed');
    expect(drover.fleet.alerts.get('not_attached').message).toContain('stopped calling');
  });

  it('says so when pushed demand has rented a worker that Curio gives no job', () => {
    const drover = new Scenario(AUTO);
    const uuid = drover.running(1);
    drover.pass(MINUTE, () => (drover.demand(100), drover.beat(uuid)));
    expect(drover.fleet.alerts.get('not_attached').message).toContain('worker_mode=custom');
  });

  it('stops at the GPUs that the open calls keep busy', () => {
    const drover = attached();
    readCurio(drover, 100, { most_gpus: 2 });
    expect([1, 2, 3].map((id) => agentLaunch(drover, id))).toEqual([
      undefined,
      undefined,
      'cannot_feed',
    ]);
  });

  it('names MaxPending when workers idle while tasks wait unclaimed', () => {
    const drover = attached();
    const uuid = drover.running(1);
    drover.pass(3 * MINUTE, () => {
      readCurio(drover, 100, { unclaimed: 90 });
      drover.send('dispatcher.loans', NO_LOANS);
      drover.beat(uuid, { busy: true });
    });
    expect(drover.fleet.alerts.get('underfed').message).toContain('MaxPending');
  });

  it('lets one launch pass the target, for a job that every worker has failed', () => {
    const drover = attached({ ...AUTO, target_proofs_hr: 60 });
    drover.running(1);
    drover.now += MINUTE;
    readCurio(drover, 1);
    expect(agentLaunch(drover, 2)).toBe('target_reached');
    readCurio(drover, 1, { need_machine: 1, most_gpus: 1 });
    expect([agentLaunch(drover, 2), agentLaunch(drover, 3)]).toEqual([
      undefined,
      expect.any(String),
    ]);
  });

  it.each([
    [4 * 3600, 7200, []],
    [2 * 3600, 3600, ['short_timeout']],
    [1800, 900, ['short_timeout']],
  ])(
    'sizes the fleet, when calls last %i s, for a wait of %i s',
    (call_timeout_s, wait, alerts) => {
      const drover = attached();
      drover.pass(MINUTE, () => readCurio(drover, 1, { call_timeout_s }));
      expect([objectiveS(drover.fleet, drover.observed.demand), drover.alerts()]).toEqual([
        wait,
        alerts,
      ]);
    },
  );
});

describe('results', () => {
  it('count once, and replace what the host says of itself', () => {
    const drover = attached();
    const uuid = drover.running(1, 500);
    let proofs_done = 0;
    drover.pass(HOUR, () => drover.beat(uuid, { busy: true, proofs_done: (proofs_done += 50) }));
    const report = () => drover.send('dispatcher.results', { uuid, ...RESULTS }).recorded;
    expect([report(), report()]).toEqual([['results'], []]);

    expect(drover.instance(uuid)).toMatchObject({ jobs: { done: 20 }, usage: { busy_s: 0 } });
    const capacity = capacityOf(drover.fleet, drover.fleet.instances.values());
    expect(capacity.projected_proofs_hr).toBeCloseTo(40);
  });

  it('are taken from a worker that has ended', () => {
    const drover = attached();
    const uuid = drover.running(1);
    drover.list(drover.row(uuid));
    drover.send('operator.kill', { uuid });
    drover.lookUp(1);
    expect(drover.stateOf(uuid)).toBe('ended');
    expect(drover.send('dispatcher.results', { uuid, ...RESULTS }).recorded).toEqual(['results']);
  });
});

describe('strikes', () => {
  const strike = (drover, uuid, key) =>
    drover.send('dispatcher.strike', { uuid, key, request_id: 'porep-1', host_id: 7 }).recorded;

  it('count once each, however often they are reported', () => {
    const drover = attached();
    const uuid = drover.running(1);
    expect([strike(drover, uuid, 'a'), strike(drover, uuid, 'a')]).toEqual([['struck'], []]);
    expect(strike(drover, uuid, 'b')).toEqual(['struck', 'banned', 'suspended', 'killed']);
  });

  it('kill nobody in a freeze, and do when it ends', () => {
    const drover = attached();
    const uuid = drover.running(1);
    drover.send('service.freeze', { key: 'drill', reason: 'a drill' });
    for (const key of ['a', 'b']) strike(drover, uuid, key);
    expect(drover.stateOf(uuid)).toBe('running');

    drover.send('operator.confirm');
    drover.pass(MINUTE, () => drover.beat(uuid));
    expect(drover.killOf(uuid)).toMatchObject({ cause: 'bad_host' });
  });
});

describe('an own machine', () => {
  it('is capacity that costs nothing, and the agent cannot stop it', () => {
    const drover = attached();
    const uuid = drover.joined('ours', OWN);
    drover.running(1);
    readCurio(drover, 0);
    expect(drover.instance(uuid).dph).toBe(0);
    expect(capacityOf(drover.fleet, drover.fleet.instances.values()).projected_proofs_hr).toBe(130);
    expect(drover.agent('stop', { uuid }).refusal.code).toBe('own_machine');
  });

  it('cannot be impersonated with the join token', () => {
    const drover = attached();
    const uuid = drover.joined('ours', OWN);
    const claims = [
      drover.send('worker.register', { caller: JOIN, label: 'ours', mode: 'dispatch' }),
      drover.send('worker.heartbeat', { caller: JOIN, uuid, vitals: { prover_up: true } }),
    ];
    expect(claims.map(({ refusal }) => refusal.code)).toEqual(['forbidden', 'forbidden']);
  });
});
