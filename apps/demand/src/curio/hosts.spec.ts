import { hostsIn } from './hosts';

it.each([
  ['postgres://u:p@a:5433/db', ['postgres://u:p@a:5433/db']],
  ['postgresql://a', ['postgresql://a:5432']],
  [
    'postgres://u@a,b:5433/db?x=1,2',
    ['postgres://u@a:5433/db?x=1,2', 'postgres://u@b:5433/db?x=1,2'],
  ],
  [
    'postgres://u:p,@w@a:1, [::1]:2/db',
    ['postgres://u:p,@w@a:1/db', 'postgres://u:p,@w@[::1]:2/db'],
  ],
])('splits %s', (url, urls) => {
  expect(hostsIn(url).map((host) => host.url)).toEqual(urls);
});

it.each([
  'mysql://u:hunter2@a/db',
  'postgres://u:hunter2@/db',
  'postgres://u:hunter2@a,,b/db',
  'postgres://u:hunter2@a:99999/db',
  'postgres://u:hunter2/x@a/db',
])('refuses %s without repeating its password', (url) => {
  expect(() => hostsIn(url)).toThrow(/^DROVER_CURIO_URL must look like(?!.*hunter2)/);
});
