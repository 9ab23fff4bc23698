import {
  DAY,
  dateOf,
  daysToRead,
  fromSnapshot,
  HOUR,
  overchargeOf,
  rentalLabel,
  spentUnder,
  toSnapshot,
} from '..';
import { JOIN, NOON, Scenario } from '../testing/scenario';

let drover: Scenario, uuid: string;
beforeEach(() => {
  drover = new Scenario({ params_gb: 0 });
  uuid = drover.running(1);
  drover.now += 4 * HOUR;
});

const spent = (cap = 'max_daily_usd') => spentUnder(cap, drover.fleet, drover.now).usd;
const factor = () => overchargeOf(drover.fleet.machines.get('1001'));
const open = () => daysToRead(drover.fleet, drover.now).map(dateOf);

function end() {
  drover.list(drover.row(uuid));
  drover.send('operator.kill', { uuid });
  drover.lookUp(1);
}

describe.each([
  ['a live rental', () => undefined],
  ['one that has ended', end],
])('the charges of %s', (_, meanwhile) => {
  beforeEach(meanwhile);

  it('are recorded when they change, and only then', () => {
    const recorded = [1.5, 1.5, 2].map((usd) => drover.charge(1, usd).recorded);

    expect(recorded).toEqual([['charged'], [], ['charged']]);
    expect(drover.events.at(-1)).toMatchObject({
      subject: uuid,
      data: { day: '2026-03-02', usd: 2 },
    });
  });

  it('count in the budgets where they are above the estimate', () => {
    const counted = [1, 5, 2.05, 0].map((usd) => (drover.charge(1, usd), spent()));

    expect(counted).toEqual([2, 5, 2.05, 2].map((usd) => expect.closeTo(usd)));
  });

  it("raise one alert and go on the machine's record if they are too high, until corrected", () => {
    expect(drover.charge(1, 2.19).recorded).toEqual(['charged']);
    drover.charge(1, 3);
    expect(drover.fleet.alerts.get('overcharge:1').message).toMatch(
      /Machine 1001.*\$3\.00.*\$2\.00/,
    );
    expect(factor()).toBeCloseTo(1.5);

    drover.send('operator.ack_alert', { id: drover.fleet.last_id.alert });
    expect(drover.charge(1, 3.1).recorded).toEqual(['charged']);

    drover.charge(1, 2);
    expect([drover.alerts(), factor()]).toEqual([[], 1]);
  });

  it('count in the month when they come on a later day, also after a snapshot', () => {
    drover.now += DAY;
    const [today, month] = [spent(), spent('max_monthly_usd')];
    const firstDay = drover.instance(uuid) ? 6 : 2;
    drover.fleet = fromSnapshot(JSON.parse(JSON.stringify(toSnapshot(drover.fleet))));

    drover.charge(1, firstDay + 4, NOON);

    expect([spent(), spent('max_monthly_usd')]).toEqual([today, expect.closeTo(month + 4)]);
  });
});

it('goes on counting the rent after a bill that was above the estimate', () => {
  drover.charge(1, 5);
  drover.now += 2 * HOUR;
  expect(spent()).toBeCloseTo(6);
  end();
  expect(spent()).toBeCloseTo(6);
});

it("leaves out the account's other rentals, and a joined worker's days before it joined", () => {
  drover.joined('C.50', JOIN);
  drover.list(drover.row(uuid), { ...drover.row(uuid), vast_id: 50, label: null });

  expect(drover.charge(99, 40).recorded).toEqual([]);
  expect(drover.charge(99, 40, NOON, rentalLabel('theirs', uuid)).recorded).toEqual([]);
  expect(drover.charge(50, 12, NOON - DAY).recorded).toEqual([]);
  // Nobody knows what was agreed for it, so that is no overcharge.
  expect(drover.charge(50, 8).recorded).toEqual(['charged']);
});

it('knows by its label a rental that no listing ever showed', () => {
  const lost = drover.create(drover.launch(2).reply.uuid);
  drover.send('operator.kill', { uuid: lost });
  drover.now += HOUR;
  drover.list(drover.row(uuid));

  const charge = () => drover.charge(77, 0.25, NOON, rentalLabel('test', lost)).recorded;

  expect([charge(), charge()]).toEqual([['charged'], []]);
  expect(spent()).toBeCloseTo(2.75);
});

it('reads each day with a rental until a reading that is a week after its end', () => {
  drover.now += DAY;
  end();
  const read = (day) => drover.send('market.charges', { day, charges: [] });

  drover.now = NOON + 7 * DAY;
  read('2026-03-02');
  expect(open()).toEqual(['2026-03-02', '2026-03-03']);

  drover.now += 30 * DAY;
  expect(open()).toEqual(['2026-03-02', '2026-03-03']);
  open().forEach(read);
  expect(open()).toEqual([]);
});
