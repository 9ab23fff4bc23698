import { inPackage } from '@drover/config';
import { kindOf, REMEDIES, remedyFor, type Remedy } from '@drover/fleet';
import { readdirSync, readFileSync } from 'node:fs';
import { startGateway } from '../../apps/gateway/src/testing/gateway';
import { describeWith } from '../support/programs';

const read = (path) => readFileSync(inPackage(path), 'utf8');
const all = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
const entries = Object.entries<Remedy>(REMEDIES);

const sources = ['apps', 'libs']
  .flatMap((top) => readdirSync(inPackage(top), { recursive: true }).map((at) => `${top}/${at}`))
  .filter(
    (path) => /(?<!\.spec)\.ts$/.test(path) && !/testing|agent\/src\/check|planner/.test(path),
  )
  .map((path) => ({ path, text: read(path) }));

/** The files that take a key's last word from a table, and where that table is. */
const TABLES = {
  'agent:': () =>
    all(/OPENINGS = {.*?\n}/s.exec(read('apps/agent/src/alerts.ts'))[0], /^ {2}(\w+):/gm),
  'dispatcher:': () => all(read('libs/dispatch/src/alerts.ts'), /(\w+): \w+\(queue/g),
};

/** The keys that a file raises, as far as they are written out. */
function keysIn(text: string): string[] {
  const checked = all(text, /^ {2}(\w+): \[.*,/gm).filter(() => /ALERT_CHECKS/.test(text));
  const isService = /\('service\.alert'/.test(text);
  if (!isService && !/\braise\(\s*\w+,/.test(text)) return checked;
  const named = all(text, /\bkey(?::| =) ([A-Z_]+)\b/g).flatMap((name) =>
    sources.flatMap((file) => all(file.text, new RegExp(`const ${name} = '([\\w:]+)'`, 'g'))),
  );
  const written = [...named, ...all(text, /\bkey(?::| =) ['`]([\w:]+)/g)];
  if (!isService) return [...checked, ...written.filter((key) => key !== 'service:')];
  return written
    .flatMap((key) => TABLES[key]?.().map((word) => key + word) ?? key)
    .map((key) => `service:${key}`);
}

describe('the remedies', () => {
  it('cover every alert that the source raises', () => {
    const raisers = sources.filter(({ text }) => /\('service\.alert'|\braise\(\s*\w+,/.test(text));
    const keys = sources.flatMap(({ text }) => keysIn(text));

    // A file in this list makes its key in a way that `keysIn` must learn.
    expect(raisers.filter(({ text }) => keysIn(text).length === 0).map(({ path }) => path)).toEqual(
      [],
    );
    expect(keys).toEqual(
      expect.arrayContaining(['frozen', 'underfed', 'rental:', 'service:agent:no_offer']),
    );
    expect(keys.filter((key) => kindOf(key) === 'other')).toEqual([]);
  });

  it('cover a kind that only 0.1.0 raised, and one of a later release', () => {
    expect(['network_suspected', 'service:later'].map(kindOf)).toEqual(['frozen', 'other']);
  });

  it("do not let a model's words pass for another kind", () => {
    expect(['agent:frozen', 'agent:no_offer', 'constructor'].map(kindOf)).toEqual([
      'agent',
      'agent',
      'other',
    ]);
  });

  it("are in each of Prometheus's rules, with their link", () => {
    const rules = read('infra/monitoring/alerts.yml').split('- alert: ').slice(1);
    const names = rules.map((rule) => /\w+/.exec(rule)[0]);

    expect(entries.flatMap(([, remedy]) => remedy.rules ?? []).sort()).toEqual(names.toSorted());
    for (const [index, rule] of rules.entries()) {
      const [kind] = entries.find(([, remedy]) => remedy.rules?.includes(names[index]));
      const { next, path } = remedyFor(kind);
      expect(rule.replace(/\s+/g, ' ')).toContain(`description: >- ${next} runbook_url:`);
      expect(rule).toContain(`}}${path}'\n`);
    }
  });
});

describeWith('nats-server')("an alert's link", () => {
  let drover;
  beforeAll(async () => (drover = await startGateway()));
  afterAll(() => drover.stop());

  it('leads to its entry on the gateway, with no token', async () => {
    await drover.send('service.alert', { key: 'stuck:x', severity: 'critical', message: 'Stuck.' });

    const { alerts } = await drover.admin.alerts();
    const { remedy } = alerts.find(({ key }) => key === 'service:stuck:x');
    const page = await fetch(drover.operatorsUrl + remedy.path);

    expect(remedy).toEqual({ next: REMEDIES['service:stuck'].next, path: '/remedies#stuck' });
    expect(await page.text()).toContain('<section id="stuck">');
  });
});
