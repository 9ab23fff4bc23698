import { z } from 'zod';
import { SettingsPatch } from '../settings';
import { checkInput } from './problems';

it.each([
  [{ max_instances: 1.5 }, 'max_instances: must be a whole number'],
  [{ max_dph: '5' }, 'max_dph: must be a number'],
  [
    { disk_gb: 1, settle_s: 1e9 },
    'disk_gb: must be at least 8; settle_s: must be at most 31,536,000',
  ],
  [{ image: ' ' }, 'image: must not be empty'],
  [{ onstart: 'x'.repeat(4001) }, 'onstart: must have at most 4,000 characters'],
  [{ bids: 'on' }, 'bids: must be off or auto'],
  [{ snap_on_rentals: 1 }, 'snap_on_rentals: must be true or false'],
  [{ max_dhp: 1 }, 'There is no field max_dhp'],
])('says what a field takes: case %#', (patch, problem) => {
  expect(checkInput(SettingsPatch, patch)).toEqual({ problem });
});

it('stays short, whatever it is given', () => {
  const long = 'x'.repeat(10_000);
  expect(checkInput(SettingsPatch, { [long]: 1 }).problem).toHaveLength(300);
  expect(checkInput(z.array(z.number()), [...long]).problem.split('; ')).toHaveLength(5);
});
