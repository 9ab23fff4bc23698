import { matchesFilter } from './match';
import { parseFilter } from './parse';

const ROW = {
  dph_total: 0.9,
  gpu_name: 'RTX 4090',
  gpu_ram: 24_564,
  cpu_cores: null,
  geolocation: 'Texas, US',
  driver_version: '580.95.05',
  verification: 'verified',
  external: null,
  has_avx: 1,
  rentable: true,
};

it.each([
  ['dph<=0.9', true],
  ['dph<0.9', false],
  ['gpu_ram>=24.564', true],
  ['gpu_name in [RTX_4090,RTX_5090]', true],
  ['gpu_name notin [RTX_4090]', false],
  ['geolocation=US', true],
  ['geolocation notin [US,CA]', false],
  ['cpu_name=EPYC', false],
  ['driver_version>=580.100', false],
  ['driver_version>=580', true],
  ['has_avx=true', true],
  ['verified=false', false],
  ['cpu_cores>25', false],
  ['cpu_cores<25', false],
  ['datacenter=true', true],
  ['vast.constructor=1', true],
])('judges %s as %s', (text, expected) => {
  expect(matchesFilter(parseFilter(text), ROW)).toBe(expected);
});

it('leaves out unverified machines unless the filter says otherwise', () => {
  const row = { ...ROW, verification: 'deverified' };
  expect(matchesFilter(parseFilter(''), row)).toBe(false);
  expect(matchesFilter(parseFilter('verified=any'), row)).toBe(true);
});

it.each([null, ', '])('does not take the place %j to be outside a country', (geolocation) => {
  expect(matchesFilter(parseFilter('geolocation notin [CN]'), { ...ROW, geolocation })).toBe(false);
});
