import { readEnvFile } from '@drover/config';
import { SERVICE_NAMES } from '@drover/runtime';
import { once } from 'node:events';
import { statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { caller, runDrover } from '../../support/drover';
import { eventually } from '../../support/eventually';
import { query } from '../../support/postgres';
import { describeWith } from '../../support/programs';
import { tempDir } from '../../support/temp';
import { startProductionPostgres } from '../../support/production/database';
import { metricsInUse } from '../../support/production/monitoring';
import { startProductionNats } from '../../support/production/nats';
import { composeConfig, newSecrets, run } from '../../support/production/programs';
import { freePort } from '../../support/ports';
import { createReplica } from '../../support/production/replica';

const ACCOUNTS = {
  VAST_API_KEY: 'real-vast-key',
  VAST_URL: 'https://vast.invalid',
  OPENAI_API_KEY: 'real-model-key',
  DROVER_CURIO_URL: 'postgres://curio.invalid/curio',
  DROVER_WEBHOOK_URL: 'https://webhook.invalid',
};

describeWith('docker-compose')('docker-compose.yml', () => {
  it('has no default passwords, and says how to make them', async () => {
    await expect(composeConfig('/dev/null')).rejects.toThrow('run infra/new-env.sh first');
  });

  it('gets secrets that are private, and are never replaced', async () => {
    const file = join(tempDir(), '.env');
    writeFileSync(
      file,
      '\uFEFFPOSTGRES_PASSWORD=mine\r\nDROVER_ADMIN_TOKEN=\r\nexport DROVER_FLEET_ID=ours',
    );

    await run('sh', ['infra/new-env.sh', file]);
    const first = readEnvFile(file);
    await run('sh', ['infra/new-env.sh', file]);

    expect(first).toMatchObject({ POSTGRES_PASSWORD: 'mine', DROVER_FLEET_ID: 'ours' });
    expect(first.DROVER_ADMIN_TOKEN).toMatch(/^d[0-9a-f]{48}$/);
    expect(readEnvFile(file)).toEqual(first);
    expect(statSync(file).mode & 0o777).toBe(0o600);
  });

  it('gives each secret only to those that need it, and opens only loopback ports', async () => {
    const { file, values } = await newSecrets();
    const services = Object.entries((await composeConfig(file, ACCOUNTS)).services);
    const holders = (secret) =>
      services.filter(([, one]) => JSON.stringify(one).includes(secret)).map(([name]) => name);

    expect(holders(ACCOUNTS.VAST_API_KEY)).toEqual(['provisioner']);
    expect(holders(ACCOUNTS.OPENAI_API_KEY)).toEqual(['agent']);
    expect(holders(ACCOUNTS.DROVER_CURIO_URL)).toEqual(['demand']);
    expect(holders(ACCOUNTS.DROVER_WEBHOOK_URL)).toEqual(['notifier']);
    expect(holders(values.DROVER_ADMIN_TOKEN)).toEqual(['gateway']);
    expect(holders(values.POSTGRES_PASSWORD_PROJECTOR)).toEqual(['postgres', 'projector']);
    expect(holders(values.NATS_PASSWORD_ADMIN)).toEqual(['nats']);
    for (const name of SERVICE_NAMES) {
      expect(holders(values[`NATS_PASSWORD_${name.toUpperCase()}`])).toEqual([name, 'nats'].sort());
    }
    expect(services.flatMap(([, { ports = [] }]) => ports.map((port) => port.host_ip))).toEqual([
      '127.0.0.1',
      '127.0.0.1',
      '127.0.0.1',
    ]);
  });

  it('keeps the demo from real accounts and real data, whatever the shell holds', async () => {
    const { services, networks, volumes } = await composeConfig('infra/demo.env', ACCOUNTS);
    const withWayOut = Object.keys(services).filter((name) =>
      Object.keys(services[name].networks).some((network) => !networks[network].internal),
    );

    expect(JSON.stringify(services)).not.toMatch(/real-vast-key|vast\.invalid/);
    expect(withWayOut).toEqual(['dispatcher', 'gateway']);
    expect(volumes.nats.name).toBe('drover-demo_nats');
  });

  it('does not let the simulator start beside a real deployment', async () => {
    const { services } = await composeConfig((await newSecrets()).file, ACCOUNTS, [
      '--profile=demo',
    ]);
    const { command, environment } = services.simulator;
    const onLoopback = { DROVER_URL: 'http://127.0.0.1:1', DROVER_LISTEN: '127.0.0.1:0' };

    expect(await runDrover(command, { ...environment, ...onLoopback })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--env-file infra/demo.env'),
    });
  });
});

describeWith(
  'docker-compose',
  'nats-server',
  'postgres',
  'psql',
)('its demo, as processes', () => {
  let nats, postgres, webhook, operator, replicas, simulator, cli;

  const answered = (route) =>
    eventually(async () => expect((await operator(route)).status).toBe(200));

  beforeAll(async () => {
    webhook = createServer((_, response) => response.end()).listen(0, '127.0.0.1');
    await once(webhook, 'listening');
    const shell = { DROVER_WEBHOOK_URL: `http://127.0.0.1:${webhook.address().port}` };
    const { services } = await composeConfig('infra/demo.env', shell, ['--profile=*']);
    [nats, postgres] = await Promise.all([
      startProductionNats(services.nats.environment),
      startProductionPostgres(services.postgres),
    ]);
    const ports = {
      1235: await freePort(),
      1236: await freePort(),
      1237: await freePort(),
      9820: await freePort(),
    };
    const hosts = {
      'nats:4222': nats.addresses,
      'postgres:5432': postgres.address,
      'gateway:1235': `127.0.0.1:${ports[1235]}`,
      'gateway:1236': `127.0.0.1:${ports[1236]}`,
      'dispatcher:9820': `127.0.0.1:${ports[9820]}`,
      'simulator:1237': `127.0.0.1:${ports[1237]}`,
    };
    const create = (name) => createReplica(name, services[name], hosts, ports);
    replicas = await Promise.all(SERVICE_NAMES.map(create));
    [simulator, cli] = [await create('simulator'), await create('cli')];
    operator = caller(cli.env.DROVER_URL, cli.env.DROVER_ADMIN_TOKEN);

    await Promise.all(replicas.map((replica) => replica.up()));
    await answered('GET /api/fleet');
    simulator.start();
  });
  afterAll(async () => {
    await Promise.all([simulator, ...(replicas ?? [])].map((one) => one?.stop()));
    await Promise.all([nats?.stop(), postgres?.stop()]);
    webhook.close();
  });

  const eventsOf = async (uuid) =>
    (await operator(`GET /api/events?uuid=${uuid}`)).body.events.map(
      ({ type }) => type.split('.')[2],
    );

  it('takes a rental from the agent’s launch to its end, within each service’s rights', async () => {
    const { uuid } = await eventually(
      async () => {
        const { instances } = (await operator('GET /api/fleet')).body;
        expect(instances.map(({ state }) => state)).toContain('running');
        return instances.find(({ state }) => state === 'running');
      },
      { intervalMs: 250 },
    );
    expect(await runDrover(['diagnose', uuid], cli.env)).toMatchObject({ code: 0 });
    await operator('POST /api/kill', { uuid });

    await eventually(async () => expect(await eventsOf(uuid)).toContain('destroyed'));
    await eventually(async () => {
      const { entries } = (await operator('GET /api/agent/thread?after=0&limit=1000')).body;
      expect(JSON.stringify(entries)).toContain(`uuid=${uuid}: running → killed`);
    });
    expect(await runDrover(['backup', 'drover.backup'], cli.env)).toMatchObject({ code: 0 });
    expect(nats.violations()).toEqual([]);
  });

  it('exports every metric that the alerts and the dashboard name', async () => {
    const text = (await Promise.all(replicas.map((replica) => replica.metrics()))).join('\n');
    const exported = (name) => new RegExp(`^${name}[ {]`, 'm').test(text);

    expect(metricsInUse().length).toBeGreaterThan(20);
    expect(metricsInUse().filter((name) => !exported(name))).toEqual([]);
  });

  it('does not let the gateway write to the read model', async () => {
    const url = replicas.find(({ name }) => name === 'gateway').env.DROVER_DATABASE_URL;

    await expect(query(url, 'DELETE FROM drover_instances')).rejects.toThrow('permission denied');
  });

  it('stops each service at a signal, having logged only JSON', async () => {
    await Promise.all(replicas.map((replica) => replica.stop('TERM')));

    for (const { name, log } of replicas) {
      const records = log()
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
      expect(records).toContainEqual(expect.objectContaining({ msg: `The ${name} has started.` }));
      expect(records.filter(({ level }) => level === 'error')).toEqual([]);
    }
  });
});
