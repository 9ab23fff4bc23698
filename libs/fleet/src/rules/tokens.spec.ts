import { fromSnapshot, HOUR, tokensToday, toSnapshot } from '..';
import { Scenario } from '../testing/scenario';

let drover: Scenario;
beforeEach(() => (drover = new Scenario()));

const use = (input, output = 0, key = drover.key()) =>
  drover.send('agent.used_tokens', { input, output, key });
const today = () => tokensToday(drover.fleet, drover.now);

describe("the day's tokens", () => {
  it('are input and output, also past the cap and while the fleet is frozen', () => {
    drover.configure({ max_daily_tokens: 1000 });
    use(900, 200);
    drover.send('service.freeze', { key: 'drill', reason: 'a drill' });
    use(30, 4);

    expect(today()).toBe(1134);
  });

  it('begin again at midnight UTC', () => {
    use(500);
    drover.now += 12 * HOUR - 1;
    expect(today()).toBe(500);

    drover.now += 1;
    expect(today()).toBe(0);
    use(7);
    expect(today()).toBe(7);
  });

  it('count a report once, though it comes again after others, midnight and a restart', () => {
    use(500, 0, 'first');
    drover.now += 12 * HOUR;
    use(7);
    drover.fleet = fromSnapshot(JSON.parse(JSON.stringify(toSnapshot(drover.fleet))));

    expect([use(500, 0, 'first').recorded, today()]).toEqual([[], 7]);
  });

  it('take no more room as reports go on', () => {
    const sizeAfter = (first) => {
      for (let n = first; n < first + 200; n++) use(0, 0, `report-${n}`);
      return JSON.stringify(toSnapshot(drover.fleet)).length;
    };

    expect(sizeAfter(1000)).toBe(sizeAfter(2000));
  });

  it.each([
    [-3, 750],
    [3, 1000],
    [13, 83],
    [-13, 1000],
  ])('follow a step of the clock by %i h at noon as dollars do', (step, left) => {
    use(1000);

    drover.stepClock(step * HOUR);

    expect(today()).toBe(left);
  });
});
