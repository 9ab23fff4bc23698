import { DEFAULT_SETTINGS } from '@drover/fleet';
import fc from 'fast-check';
import { parseSettings, settingsText } from './settings-file';

it('reads back what it wrote, as YAML and as JSON, whatever the texts hold', () => {
  const awkward = fc.constantFrom(
    'none',
    'null',
    '1.10',
    'a: b #c',
    'x\nmax_dph=9\n\tend\n',
    ' ',
    '',
  );
  const property = fc.property(
    fc.oneof(awkward, fc.string()),
    fc.constantFrom(null, 'none', 'NULL', '2024'),
    (onstart, image) => {
      const settings = { ...DEFAULT_SETTINGS, onstart, image, max_daily_usd: 12.5, max_dph: 1e-7 };
      for (const text of [
        settingsText(settings),
        JSON.stringify(settings),
        JSON.stringify(settings, null, '\t'),
      ]) {
        expect(parseSettings(text)).toEqual(settings);
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 40 });
});

it.each([
  'mode: auto\nmax_dph: 5\nwait_slo_s: 5400\n',
  'Drover settings\r\n\r\nMode: Auto\r\nMAX_DPH:5\r\n\r\nwait-slo-s: 90m # an hour and a half',
  '[fleet]\nmode = auto\nmax_dph=5\nwait_slo_s\t5400',
  '---\n  mode: "auto"\n  max_dph: "5"\n  wait_slo_s: 5400.0',
  '{\n"mode": "auto",\n"max_dph": 5,\n"wait_slo_s": 5400,\n}',
])('reads %j', (text) => {
  expect(parseSettings(text)).toEqual({ mode: 'auto', max_dph: 5, wait_slo_s: 5400 });
});

it.each([
  ['mode: auto\nmax_dhp: 5', /^line 2: There is no setting "max_dhp"/],
  ['mode: auto\n\nmax_dph: 1,50', /^line 3: max_dph cannot be "1,50"/],
  ['max_dph: 5\nMAX_DPH: 50', /^line 2: max_dph is given twice/],
  ['max_daily_usd:\nmode: auto', /^line 1: max_daily_usd has no value/],
  ['max_dph 5\nmode: auto', /^line 1: /],
  ['mode auto\nmax_dph: 5', /^line 1: /],
  ['budget:\n  max_dph: 5', /^line 1: There is no setting "budget"/],
  ['proof_kinds: [porep, snap]', /^line 1: proof_kinds takes one value/],
  ['{"mode": "auto",\n"max_dph": 5', /^line 2: /],
  ['# nothing', /There is no setting\./],
])('refuses %j', (text, problem) => {
  expect(() => parseSettings(text)).toThrow(problem);
});
