import { Market, serveMarket } from '@drover/simulator';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freshEnv, runDrover } from '../../support/drover';
import { freePort } from '../../support/ports';
import { describeWith } from '../../support/programs';
import { tempDir } from '../../support/temp';

async function examined(env) {
  const { code, stdout, stderr } = await runDrover(['doctor', '--json'], env);
  const checks = Object.fromEntries(JSON.parse(stdout).checks.map((check) => [check.name, check]));
  return { code, checks, output: stdout + stderr };
}

describeWith('nats-server')('drover doctor, with Drover stopped', () => {
  let vast;
  beforeEach(async () => (vast = await serveMarket(new Market({ machines: [] }))));
  afterEach(() => vast.close());

  it('tells a new install what to set, and contacts and creates nothing', async () => {
    const env = await freshEnv({ DROVER_PUBLIC_URL: '', VAST_URL: vast.url });
    const { code, stdout } = await runDrover(['doctor'], env);
    expect(code).toBe(0);
    for (const name of ['public_url', 'vast', 'curio', 'model', 'settings']) {
      expect(stdout).toMatch(new RegExp(`^${name} +not configured `, 'm'));
    }
    expect(stdout).toContain('drover config image=IMAGE max_dph=DOLLARS');
    expect(vast.model.account.calls).toEqual([]);
    expect(readdirSync(env.DROVER_DATA_DIR)).toEqual([]);
  });

  it('names the variable behind each failure, and prints no secret', async () => {
    const nowhere = `127.0.0.1:${await freePort()}`;
    const workerEnv = join(tempDir(), 'worker.env');
    writeFileSync(workerEnv, 'KEY=hunter2-of-vast\n');
    const { code, checks, output } = await examined(
      await freshEnv({
        DROVER_NATS_URL: `nats://drover:hunter2@${nowhere}`,
        DROVER_DATABASE_URL: `postgres://drover:hunter2@${nowhere}/drover`,
        DROVER_CURIO_URL: `postgres://curio:hunter2@${nowhere}/curio`,
        DROVER_PUBLIC_URL: `http://worker:hunter2@${nowhere}`,
        DROVER_WORKER_ENV_FILE: workerEnv,
        ...{ VAST_URL: vast.url, VAST_API_KEY: 'hunter2-of-vast' },
        ...{
          DROVER_MODEL: 'any',
          OPENAI_BASE_URL: `http://${nowhere}/v1`,
          OPENAI_API_KEY: 'hunter2',
        },
      }),
    );
    expect(code).toBe(1);
    expect(output).not.toContain('hunter2');
    for (const [name, variable] of Object.entries({
      nats: 'DROVER_NATS_URL',
      database: 'DROVER_DATABASE_URL',
      curio: 'DROVER_CURIO_URL',
      public_url: 'DROVER_PUBLIC_URL',
      worker_env: 'DROVER_WORKER_ENV_FILE',
      vast: 'VAST_API_KEY',
      model: 'OPENAI_BASE_URL',
    })) {
      const { status, message, fix } = checks[name];
      expect([status, `${message} ${fix}`]).toEqual(['failed', expect.stringContaining(variable)]);
    }
  });

  it('fails an account with no credit, and a database file that is none', async () => {
    vast.model.setCredit(Date.now(), 0);
    const env = await freshEnv({ VAST_URL: vast.url, VAST_API_KEY: vast.key });
    writeFileSync(join(env.DROVER_DATA_DIR, 'read-model.sqlite'), 'Not a database.\n'.repeat(99));
    expect((await examined(env)).checks).toMatchObject({
      vast: { status: 'failed', fix: expect.stringContaining('Add credit') },
      database: { status: 'failed', message: expect.stringContaining('makes it again') },
    });
  });

  it.each([
    [['billing_read'], 'ok', /Without user_read/],
    [
      ['user_read', 'machine_read'],
      'warning',
      /lacks billing_read.*estimate.*more than Drover needs/,
    ],
  ])('takes a key with %j for %s', async (scopes, status, words) => {
    vast.model.conditions.scopes = scopes;
    const { checks } = await examined(
      await freshEnv({ VAST_URL: vast.url, VAST_API_KEY: vast.key }),
    );
    expect(checks.vast).toMatchObject({ status, message: expect.stringMatching(words) });
  });

  it('stops at a variable that it cannot read', async () => {
    const { code, checks } = await examined(await freshEnv({ DROVER_LISTEN: 'everywhere' }));
    expect({ code, checks }).toEqual({
      code: 1,
      checks: {
        environment: expect.objectContaining({
          message: expect.stringContaining('DROVER_LISTEN must be'),
        }),
      },
    });
  });
});
