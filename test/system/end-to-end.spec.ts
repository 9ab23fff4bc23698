import { SERVICE_NAMES } from '@drover/runtime';
import { Market, serveMarket, startWorkers } from '@drover/simulator';
import { createCurio } from '../support/curio';
import { callersFor, freshEnv, spawnDrover } from '../support/drover';
import { eventually } from '../support/eventually';
import { call, startModel } from '../support/model';
import { startNats } from '../support/nats';
import { startPostgres } from '../support/postgres';
import { describeWith } from '../support/programs';

describeWith('nats-server', 'postgres')('with each service as its own process', () => {
  const stops = [];
  afterAll(async () => {
    for (const stop of stops.reverse()) await stop();
  });

  it('a queue in Curio becomes a running worker, and the model hears of it', async () => {
    const [nats, postgres] = await Promise.all([startNats(), startPostgres()]);
    stops.push(nats.stop, postgres.stop);
    const curio = await createCurio(await postgres.createDatabase());
    await curio.addTasks(120);

    const market = new Market({ machines: [{ proofs_hr: 65 }], speedup: 1200 });
    const vast = await serveMarket(market);
    const workers = startWorkers(vast);
    const model = await startModel(({ step }) =>
      step === 0 && market.rentals.length === 0
        ? call('launch_instance', { offer_id: 1001, reason: '120 proofs wait' })
        : 'Nothing more to do.',
    );
    stops.push(vast.close, workers.stop, model.stop);

    const env = await freshEnv();
    const { DROVER_PUBLIC_URL } = env;
    const DROVER_DATABASE_URL = await postgres.createDatabase();
    const onlyItsOwn = {
      gateway: { ...env, DROVER_DATABASE_URL },
      projector: { DROVER_DATABASE_URL },
      provisioner: { VAST_URL: vast.url, VAST_API_KEY: vast.key, DROVER_PUBLIC_URL },
      demand: { DROVER_CURIO_URL: curio.url },
      agent: model.env,
    };
    const services = SERVICE_NAMES.map((name) =>
      spawnDrover(['serve', name], { DROVER_NATS_URL: nats.url, ...onlyItsOwn[name] }),
    );
    stops.push(() => Promise.all(services.map((service) => service.stop('SIGKILL'))));
    await Promise.all(services.map((service) => service.printed(/has started/)));

    const { operator } = callersFor(env);
    const settings = {
      mode: 'auto',
      worker_mode: 'custom',
      image: 'prover:1',
      target_proofs_hr: 30,
      max_dph: 1,
    };
    const patch = { ...settings, agent_interval_s: 2, monitor_interval_s: 1 };
    await eventually(async () =>
      expect((await operator('PATCH /api/agent/config', patch)).status).toBe(200),
    );

    await eventually(() =>
      expect(model.requests.map(({ prompt }) => prompt).join()).toContain('bench_done → running'),
    );
    const { body: fleet } = await operator('GET /api/fleet');
    expect(fleet.instances).toMatchObject([{ state: 'running', vast_id: 7001, label: 'C.7001' }]);
    const { body: log } = await operator(`GET /api/events?uuid=${fleet.instances[0].uuid}`);
    const dataOf = (name) => log.events.find(({ type }) => type === `drover.instance.${name}`).data;
    expect(dataOf('launching')).toMatchObject({ actor: 'agent', reason: '120 proofs wait' });
    expect(dataOf('registered').auth).toBe('instance');
    expect((await operator('GET /api/demand')).body).toMatchObject({ pending: 120, stale: false });

    const said = services.map(({ output }) => output.stdout + output.stderr).join('');
    for (const secret of [vast.key, market.rentals[0].order.env.DROVER_TOKEN]) {
      expect(JSON.stringify([said, log, model.requests])).not.toContain(secret);
    }
    const ends = await Promise.all(services.map((service) => service.stop()));
    expect(ends.map(({ code }) => code)).toEqual(services.map(() => 0));
  });
});
