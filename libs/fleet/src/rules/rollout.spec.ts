import { fromSnapshot, nextToReplace, outdatedBy, outdatedWorkers, toSnapshot } from '..';
import { OUTBID } from '../testing/samples';
import { Scenario } from '../testing/scenario';

let drover: Scenario, first: string, second: string;
beforeEach(() => {
  drover = new Scenario();
  first = drover.running(1);
  drover.now += 1000;
  second = drover.running(2);
  drover.configure({ image: 'prover:2' });
  drover.send('operator.start_rollout');
});

const sweep = () => drover.send('controller.sweep');
const next = () => nextToReplace(drover.fleet, drover.now)?.uuid;
const launch = (offer_id, more = {}) =>
  drover.send('agent.launch_successor', {
    replaces: next() ?? first,
    offer_id,
    key: drover.key(),
    ...more,
  });
const rent = (offer, more = {}) =>
  drover.create(launch(offer, more).reply.uuid, { status: 'created', vast_id: offer });

function takeOver(successor) {
  drover.boot(successor);
  drover.beat(successor);
  sweep();
}

function finishDrain(uuid) {
  drover.beat(uuid, { busy: false, cordoned: true });
  sweep();
}

it('replaces one worker at a time, each once its successor works, across a restart', () => {
  const successor = rent(11);
  expect(launch(12).refusal.code).toBe('wrong_state');
  drover.boot(successor);
  drover.beat(successor, { prover_up: false });
  sweep();
  expect(drover.stateOf(first)).toBe('running');

  drover.fleet = fromSnapshot(JSON.parse(JSON.stringify(toSnapshot(drover.fleet))));
  drover.outage(1000);
  drover.beat(successor);
  sweep();
  expect([drover.stateOf(first), drover.stateOf(second), next()]).toEqual([
    'draining',
    'running',
    undefined,
  ]);

  finishDrain(first);
  takeOver(rent(12));
  finishDrain(second);
  sweep();
  expect(drover.fleet.rollout).toMatchObject({ status: 'done', replaced: 2 });
});

it('waits for a settled proof while there are jobs', () => {
  drover.send('dispatcher.loans', { busy: [], drained: [], absent: [] });
  drover.demand(20);
  const successor = rent(11);
  takeOver(successor);
  expect(drover.stateOf(first)).toBe('running');

  drover.send('dispatcher.results', {
    uuid: successor,
    period: 'a',
    done: 1,
    failed: 0,
    work_s: 60,
    traffic_gb: 0,
  });
  sweep();
  expect(drover.stateOf(first)).toBe('draining');
});

it('keeps to the caps', () => {
  drover.configure({ max_dph: 1 });
  expect(launch(11).refusal.code).toBe('max_dph');
});

it('halts with an alert when a successor fails, and can be started again', () => {
  drover.boot(rent(11), 5);
  sweep();

  expect(drover.fleet.rollout).toMatchObject({
    status: 'halted',
    reason: expect.stringContaining('bench'),
  });
  expect(drover.alerts()).toContain('rollout_halted');
  expect([drover.stateOf(first), next()]).toEqual(['running', undefined]);

  drover.send('operator.start_rollout');
  expect([next(), drover.alerts().includes('rollout_halted')]).toEqual([first, false]);
});

it('takes the predecessor back if its successor dies during the drain', () => {
  const successor = rent(11);
  takeOver(successor);
  drover.beat(successor, { gave_up: true });
  sweep();

  expect([drover.fleet.rollout.status, drover.stateOf(first)]).toEqual(['halted', 'running']);
});

it('tries again after an offer that had gone, or a bid that lost', () => {
  drover.create(launch(11).reply.uuid, { status: 'refused', reason: 'no such ask', fault: null });
  drover.configure({ bids: 'auto' });
  drover.quote(12, { min_bid: 0.2 });
  const bid = rent(12, { bid: 0.21 });
  drover.lookUp(12, drover.row(bid, { ...OUTBID, is_bid: true }));
  sweep();

  expect([drover.stateOf(bid), drover.fleet.rollout.status, next()]).toEqual([
    'killed',
    'running',
    first,
  ]);
});

it.each(['operator.cancel_rollout', 'operator.kill_all'])(
  'ends with %s, and so does a boot',
  (command) => {
    const successor = rent(11);
    drover.send(command);
    sweep();

    expect([drover.fleet.rollout.status, drover.stateOf(successor)]).toEqual([
      'cancelled',
      'killed',
    ]);
    expect(drover.alerts()).not.toContain('rollout_halted');
  },
);

it('passes over a held worker, and keeps the agent off the successor', () => {
  drover.send('operator.hold', { uuid: first });
  expect(next()).toBe(second);
  expect(drover.agent('stop', { uuid: rent(11) }).refusal.code).toBe('held');
});

it.each([
  [{ onstart: 'sh /other' }, ['onstart']],
  [{ disk_gb: 300, proof_kinds: 'porep,snap' }, ['disk_gb', 'proof_kinds']],
  [{ worker_mode: 'custom' }, ['worker_mode']],
  [{ max_dph: 3, min_rate: 10 }, []],
])('counts a change of %j until it is undone', (patch, changed) => {
  drover = new Scenario();
  const [uuid, before] = [drover.running(1), drover.fleet.settings];

  drover.configure(patch);
  expect(outdatedBy(drover.fleet, drover.instance(uuid))).toEqual(changed);

  drover.configure(before);
  expect(outdatedWorkers(drover.fleet)).toEqual([]);
});
