import { inPackage } from '@drover/config';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const read = (path: string) => readFileSync(inPackage(path), 'utf8');
const all = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1]);
const filesIn = (folder: string, pattern: RegExp) =>
  readdirSync(inPackage(folder), { recursive: true, encoding: 'utf8' })
    .filter((path) => pattern.test(path))
    .map((path) => join(folder, path));

const PAGES = ['README.md', 'CHANGELOG.md', 'CONTRIBUTING.md', ...filesIn('docs', /\.md$/)];
/** The user builds the prover, and puts it there. */
const NOT_IN_A_CHECKOUT = ['infra/worker/cuzk'];

const linksOf = (page: string) => all(read(page), /]\((?!https?:)([^)]+)\)/g);

/** As GitHub makes them from the headings. */
const anchorsOf = (page: string) =>
  all(read(page).replace(/^```.*?^```/gms, ''), /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function leadsSomewhere(page: string, link: string): boolean {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(page), path) : page;
  return existsSync(inPackage(target)) && (!anchor || anchorsOf(target).includes(anchor));
}

const missing = (paths: string[]) =>
  paths.filter((path) => !existsSync(inPackage(path)) && !NOT_IN_A_CHECKOUT.includes(path));

it.each(PAGES)('%s links only to files and headings that exist', (page) => {
  expect(linksOf(page).filter((link) => !leadsSomewhere(page, link))).toEqual([]);
});

it.each(PAGES)('%s names only paths that exist', (page) => {
  const paths = all(read(page), /(?<![\w./-])((?:apps|libs|infra|test|tools|docs)\/[\w./-]*\w)/g);

  expect(missing(paths)).toEqual([]);
});

it('lists every page in the index', () => {
  const listed = linksOf('docs/README.md').map((link) => join('docs', link));

  expect(filesIn('docs', /\/.*\.md$/).filter((page) => !listed.includes(page))).toEqual([]);
});

it('has every page that the source names', () => {
  const sources = ['apps', 'libs', 'infra', 'test'].flatMap((folder) =>
    filesIn(folder, /(\.(tsx?|js|sh|ya?ml|toml|conf|json)|Dockerfile)$/),
  );
  const named = [...sources, 'docker-compose.yml'].flatMap((path) =>
    all(read(path), /\b(docs\/[\w/-]+\.md)/g),
  );

  expect(missing(named)).toEqual([]);
});
