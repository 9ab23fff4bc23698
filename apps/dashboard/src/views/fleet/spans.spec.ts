import { censusOf, periodOf, spansOf } from './spans';

const time = (minute) => new Date(minute * 60_000).toISOString();
const instance = (steps, ended = null) => {
  const history = Object.entries(steps).map(([state, minute]) => ({ state, at: time(minute) }));
  return {
    history,
    outbid_spells: [],
    created_at: history[0].at,
    entered_at: history.at(-1).at,
    ended_at: ended && time(ended),
  };
};

const gone = instance({ launching: 0, running: 40, killed: 80 }, 100);
const view = { at: time(160), instances: [gone, instance({ launching: 50, running: 160 })] };

it('ends a killed instance with its bill', () => {
  expect(spansOf(gone, periodOf(view)).at(-1)).toEqual({
    state: 'killed',
    from: 80 * 60_000,
    to: 100 * 60_000,
  });
});

it('shows the spells in which a bid was outbid, until it is killed', () => {
  const outbid_spells = [
    { from: time(50), to: time(60) },
    { from: time(70), to: time(100) },
  ];
  const spans = spansOf({ ...gone, outbid_spells }, periodOf(view));
  expect(spans.map(({ state, to }) => `${state} ${to / 60_000}`).join()).toBe(
    'launching 40,running 50,outbid 60,running 70,outbid 80,killed 100',
  );
});

it('counts each instance in one state at a time', () => {
  const census = censusOf(view).map(({ at, ...counts }) => [at / 60_000, counts]);
  expect(Object.fromEntries(census)).toEqual(
    expect.objectContaining({
      39: { launching: 1 },
      40: { running: 1 },
      90: { killed: 1, launching: 1 },
      100: { launching: 1 },
      160: { running: 1 },
    }),
  );
});
