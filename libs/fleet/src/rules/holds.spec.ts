import { HOUR, MINUTE } from '..';
import { Scenario } from '../testing/scenario';

let drover: Scenario;
beforeEach(() => (drover = new Scenario()));

describe('a hold', () => {
  it('suspends deadlines, which start afresh when it lapses', () => {
    const uuid = drover.running(1);
    drover.send('operator.hold', { uuid, for_s: 3600 });

    drover.pass(HOUR + 9 * MINUTE);
    expect(drover.stateOf(uuid)).toBe('running');
    drover.pass(MINUTE);
    expect(drover.killOf(uuid).cause).toBe('unhealthy');
  });
});
