import { DEFAULT_SETTINGS } from '@drover/fleet';
import { checkDraft } from './draft';

const SETTINGS = { ...DEFAULT_SETTINGS, max_dph: 5, max_daily_usd: 100 };

it('sends only what differs, and takes an empty cap as none', () => {
  expect(checkDraft({ max_dph: '5.0', max_daily_usd: ' ', image: 'a/b' }, SETTINGS)).toEqual({
    changes: { max_daily_usd: null, image: 'a/b' },
    problems: {},
  });
});

it.each(['', 'ten', '1,5', '-1', '1e99'])('does not take %j as a budget', (max_dph) => {
  expect(checkDraft({ max_dph }, SETTINGS)).toEqual({
    changes: {},
    problems: { max_dph: expect.any(String) },
  });
});

it('does not take a mistyped cap as none', () => {
  expect(checkDraft({ max_daily_usd: '$50' }, SETTINGS).problems).toEqual({
    max_daily_usd: 'Enter a number.',
  });
});
