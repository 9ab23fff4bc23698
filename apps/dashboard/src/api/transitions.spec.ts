import { withTransitions } from './transitions';

const time = (seq) => new Date(seq * 1000).toISOString();
const event = (seq, subject, from, to, more = {}) => ({
  seq,
  subject,
  time: time(seq),
  data: { label: subject, dph: 0.5, from, to, ...more },
});

const EVENTS = [
  event(1, 'a', null, 'launching', { min_rate: 30 }),
  event(2, 'b', null, 'registered', { min_rate: 50, runner_id: 1 }),
  event(3, 'a', 'launching', 'killed', { cause: 'timeout', reason: 'it did not register' }),
];
const EMPTY = { seq: 0, instances: [] };

it('adds new instances on top, and moves known ones in place', () => {
  expect(withTransitions(EMPTY, EVENTS).instances).toMatchObject([
    { uuid: 'b', state: 'registered', origin: 'joined', runner_id: 1, billing: false },
    { uuid: 'a', state: 'killed', kill_cause: 'timeout', billing: true },
  ]);
});

it('leaves a view alone that already holds the events', () => {
  const view = { ...withTransitions(EMPTY, EVENTS), seq: 3 };
  expect(withTransitions(view, EVENTS)).toBe(view);
});

it('does not move a row back that is ahead of its view', () => {
  const view = withTransitions(EMPTY, EVENTS);
  expect(withTransitions(view, EVENTS.slice(0, 2))).toEqual(view);
});

it('invents no row for an instance whose beginning it has not seen', () => {
  expect(withTransitions(EMPTY, EVENTS.slice(2)).instances).toEqual([]);
});
