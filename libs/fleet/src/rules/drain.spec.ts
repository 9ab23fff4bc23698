import { MINUTE } from '..';
import { own, Scenario } from '../testing/scenario';

let drover: Scenario;
beforeEach(() => (drover = new Scenario()));

describe('a drain', () => {
  let uuid;
  beforeEach(() => {
    uuid = drover.running(1);
    drover.send('operator.drain', { uuid });
  });

  it('ends when the worker is cordoned and idle', () => {
    expect(drover.beat(uuid, { busy: false, cordoned: false }).reply.directive).toBe('drain');
    expect(drover.beat(uuid, { busy: true, cordoned: true }).reply.directive).toBe('drain');
    expect(drover.beat(uuid, { busy: false, cordoned: true }).reply.directive).toBe('stop');
    expect(drover.killOf(uuid)).toMatchObject({
      cause: 'scaled_down',
      actor: 'operator',
      fault: null,
    });
  });

  it('waits for a worker that does not mention cordons to have heard of it', () => {
    expect(drover.beat(uuid, { busy: false }).reply.directive).toBe('drain');
    expect(drover.beat(uuid, { busy: false }).reply.directive).toBe('stop');
  });

  it('takes a worker that does not say to be busy, until the deadline', () => {
    drover.pass(29 * MINUTE, () => drover.beat(uuid));
    expect(drover.stateOf(uuid)).toBe('draining');

    drover.pass(MINUTE, () => drover.beat(uuid));
    expect(drover.killOf(uuid)).toMatchObject({ from: 'draining', cause: 'scaled_down' });
  });

  it("is not undone by the worker's repeated /running, only by a take-back", () => {
    drover.send('worker.running', own(uuid));
    expect(drover.beat(uuid).reply.directive).toBe('drain');

    drover.send('operator.take_back', { uuid });
    expect(drover.beat(uuid).reply.directive).toBe('run');
  });
});
