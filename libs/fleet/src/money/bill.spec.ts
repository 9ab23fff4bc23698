import { billOf, evolveInstance, HOUR, isInstanceEvent, spentBetween } from '..';
import { NOON, Scenario } from '../testing/scenario';

function billAfter(story, settings = { params_gb: 100 }) {
  const drover = new Scenario(settings);
  drover.quote(1, { dph_total: 1, storage_cost: 0.288, inet_down_cost: 0.01 });
  const uuid = drover.rented(1);
  story(drover, uuid);
  drover.list(drover.row(uuid));
  drover.lookUp(1);
  const instance = drover.events.filter(isInstanceEvent).reduce(evolveInstance, undefined);
  return { instance, ...billOf(instance, drover.now + 99 * HOUR) };
}

const closeTo = (figures) =>
  Object.fromEntries(Object.entries(figures).map(([name, usd]) => [name, expect.closeTo(usd, 1)]));

it('splits the bill of a worker from rental to destroyed', () => {
  const { instance, total, by_state, by_item } = billAfter((drover, uuid) => {
    drover.now += HOUR;
    drover.boot(uuid);
    drover.pass(3 * HOUR, () => drover.beat(uuid, { busy: true }));
    drover.pass(2 * HOUR, () => drover.beat(uuid, { busy: false }));
    drover.send('operator.kill', { uuid });
    drover.now += HOUR;
  });

  expect(total).toBeCloseTo(8);
  expect(by_state).toEqual(closeTo({ booting: 2, working: 3, idle: 3, failed: 0 }));
  expect(by_item).toEqual(closeTo({ gpu: 6.3, disk: 0.7, traffic: 1 }));
  // Its traffic is booked at the very moment at which the two spans meet.
  const halves =
    spentBetween(instance, 0, NOON + HOUR) + spentBetween(instance, NOON + HOUR, Infinity);
  expect(halves).toBeCloseTo(total);
});

it('books a failed boot as failed', () => {
  const { by_state } = billAfter((drover, uuid) => {
    drover.now += 2 * HOUR;
    drover.boot(uuid, 1);
  });

  expect(by_state).toEqual(closeTo({ booting: 0, working: 0, idle: 0, failed: 3 }));
});

it.each([
  [{}, 0.473],
  [{ proof_kinds: 'porep,snap' }, 0.827],
  [{ worker_mode: 'custom' }, 1.44],
])('books the parameters that a worker fetches under %j', (settings, usd) => {
  const { by_item } = billAfter((drover, uuid) => drover.boot(uuid), settings);
  expect(by_item.traffic).toBeCloseTo(usd, 3);
});

it("books the jobs' inputs at the host's price, as the cost of working", () => {
  const { by_state, by_item } = billAfter((drover, uuid) => {
    drover.boot(uuid);
    drover.now += HOUR;
    const results = { period: 'first', done: 60, failed: 0, work_s: 3600, traffic_gb: 50 };
    drover.send('dispatcher.results', { uuid, ...results });
    drover.send('operator.kill', { uuid });
  });
  expect([by_item.traffic, by_state.working]).toEqual([expect.closeTo(1.5), expect.closeTo(1.5)]);
});
