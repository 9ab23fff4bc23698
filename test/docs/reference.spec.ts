import { inPackage } from '@drover/config';
import { readFileSync } from 'node:fs';
import { Environment } from '../../libs/config/src/environment';
import { GENERATED, regenerate } from '../../tools/docs/reference';

const read = (page: string) => readFileSync(inPackage(page), 'utf8');

it.each(Object.keys(GENERATED))('%s is as `npm run docs` would write it', async (page) => {
  expect(read(page)).toBe(await regenerate(page, read(page)));
});

it('replaces a stale part, and keeps what is written around it', async () => {
  const page = 'docs/reference/configuration.md';
  const stale = read(page).replace('| `max_dph` |', '| `max_price` |');

  expect(stale).not.toBe(read(page));
  expect(await regenerate(page, stale)).toBe(read(page));
  await expect(regenerate(page, '# No part')).rejects.toThrow('made by npm run docs');
});

it('describes every variable of the environment', () => {
  const page = read('docs/reference/configuration.md');
  // The proxies' lower-case names are described with their upper-case ones.
  const names = Object.keys(Environment.shape).map((name) => name.toUpperCase());

  expect(names.filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});
