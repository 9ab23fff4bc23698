import { inPackage } from '@drover/config';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { freshEnv, startDrover } from '../support/drover';
import { eventually } from '../support/eventually';
import { query, startPostgres } from '../support/postgres';
import { describeWith } from '../support/programs';
import { namesOf, unexplainedLosses } from './names';
import { RELEASES, unpacked } from './releases';

describe.each(RELEASES)('an upgrade from %s', (release) => {
  let drover, postgres;
  afterEach(async () => {
    await drover?.stop();
    await postgres?.stop();
    drover = postgres = undefined;
  });

  async function expectToOpenWhole(database, more = {}) {
    const env = await freshEnv(more);
    execFileSync('tar', ['-x', '--no-same-owner', '-C', env.DROVER_DATA_DIR], {
      input: unpacked(release, `${database}-data-folder.tar`),
    });
    const { uuid, answers } = JSON.parse(String(unpacked(release, `${database}-answers.json`)));
    drover = await startDrover(env);
    const get = async (path) => (await drover.operator(`GET ${path}`)).body;

    // The read model may have to be rebuilt first.
    await eventually(async () => expect((await drover.operator('GET /status')).status).toBe(200));
    const now = {};
    for (const path in answers) now[path] = cutTo(answers[path], await get(path));
    expect(now).toMatchObject(answers);

    // Its worker goes on, and what happens next is added to what was stored.
    const heartbeat = await drover.worker('POST /heartbeat', { uuid, prover_up: true });
    expect(heartbeat).toMatchObject({ status: 200, body: { directive: 'run' } });
    const next = (await drover.worker('POST /register', { label: 'next' })).body;
    expect(next.runner_id).toBe(Math.max(...answers['/status'].map((one) => one.runner_id)) + 1);
    await eventually(async () => {
      const { entries } = await get('/api/agent/thread?limit=1000');
      expect(entries.filter(({ event }) => event?.subject === next.uuid)).toHaveLength(1);
      const told = entries.flatMap(({ event }) => event?.seq ?? []);
      expect(told).toEqual([...new Set(told)]);
    });
  }

  describeWith('nats-server')('on SQLite', () => {
    it('opens its data folder whole, and keeps its names or says what to do', async () => {
      await expectToOpenWhole('sqlite');

      const before = String(unpacked(release, 'names.txt')).split('\n');
      const changelog = readFileSync(inPackage('CHANGELOG.md'), 'utf8');
      expect(unexplainedLosses(before, await namesOf(drover), changelog)).toEqual([]);
    });
  });

  describeWith('nats-server', 'postgres')('on PostgreSQL', () => {
    it('opens its data folder and its database whole', async () => {
      postgres = await startPostgres();
      const url = await postgres.createDatabase();
      await query(url, String(unpacked(release, 'postgres.sql')));

      await expectToOpenWhole('postgres', { DROVER_DATABASE_URL: url });
    });
  });
});

/** The log and the thread go on after the upgrade. */
function cutTo({ events, entries }, answer) {
  if (events) return { events: answer.events.slice(0, events.length) };
  return Array.isArray(entries) ? { entries: answer.entries.slice(0, entries.length) } : answer;
}

it('reports a name that is gone, unless an upgrade step has it', () => {
  const before = ['drover', 'drover > kill', 'drover > kill > --all', 'GET /a', 'GET /a > reply'];
  const now = ['drover', 'drover > kill'];
  const changelog = '### Changed\n`--all`\n### Upgrading from 0.1.0\nFor `GET /a`, use `GET /b`.';
  expect(unexplainedLosses(before, now, changelog)).toEqual(['drover > kill > --all']);
  expect(unexplainedLosses(before, now, '')).toEqual(['drover > kill > --all', 'GET /a']);
});
