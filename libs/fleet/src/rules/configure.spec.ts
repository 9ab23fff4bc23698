import { DEFAULT_SETTINGS, EMPTY_FLEET, EVENTS, evolve } from '..';
import { Scenario } from '../testing/scenario';

let drover: Scenario;
beforeEach(() => (drover = new Scenario()));

describe('settings', () => {
  it('begin as the log says, whatever the defaults have become', () => {
    const [created] = drover.events;
    const settings = { ...DEFAULT_SETTINGS, min_rate: 7 };

    expect(created.data.settings).toEqual(DEFAULT_SETTINGS);
    expect(evolve(EMPTY_FLEET, { ...created, data: { settings } }).settings).toEqual(settings);
  });

  it('that a log does not mention keep their meaning in every release', () => {
    expect(EMPTY_FLEET.settings).toMatchSnapshot();
  });

  it.each([{ onstart: ' \n' }, { image: 'worker\n:1' }])(
    'refuse %j as a change, and keep it where a log holds it',
    (patch) => {
      expect(drover.configure({ ...patch, max_dph: 3 })).toMatchObject({
        refusal: { code: 'invalid' },
        recorded: [],
      });

      const stored = drover.events.at(-1);
      const data = EVENTS[stored.type].parse({ ...stored.data, changes: patch });
      drover.fleet = evolve(drover.fleet, { ...stored, data });
      expect(drover.configure({ ...patch, max_dph: 3 }).reply).toMatchObject({
        ...patch,
        max_dph: 3,
      });
    },
  );

  it('record only what changes, with what it was', () => {
    expect(drover.configure({ max_dph: 10 }).recorded).toEqual([]);

    drover.configure({ max_dph: 10, min_rate: 40 });

    expect(drover.events.at(-1).data).toMatchObject({
      changes: { min_rate: 40 },
      previous: { min_rate: 30 },
    });
  });
});
