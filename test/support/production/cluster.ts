import { Bus } from '@drover/bus';
import { SERVICE_NAMES } from '@drover/runtime';
import { Market, serveMarket, startWorkers } from '@drover/simulator';
import { startProductionPostgres } from './database';
import { startTcpProxy } from '../tcp-proxy';
import { startProductionNats } from './nats';
import { composeConfig, newSecrets } from './programs';
import { freePort } from '../ports';
import { createReplica } from './replica';

const QUICK = { pull_ms: 40_000, params_ms: 80_000, bench_ms: 80_000, proofs_hr: 36_000 };

/** Two of each service, on three NATS servers and PostgreSQL, with a simulated marketplace. */
export async function startCluster(defer) {
  const { file, values } = await newSecrets();
  const machines = Array.from({ length: 40 }, () => QUICK);
  const market = await serveMarket(new Market({ machines, speedup: 200 }));
  defer(market.close);
  // The marketplace then accepts a second create for an offer, and only Drover can prevent one.
  market.model.conditions.offers_linger = true;
  defer(startWorkers(market).stop);

  const ports = [];
  while (ports.length < 2)
    ports.push({ 1235: await freePort(), 1236: await freePort(), 9820: await freePort() });
  const [workers, operators, proofs] = await Promise.all(
    [1235, 1236, 9820].map((port) => startTcpProxy(ports.map((own) => own[port]))),
  );
  defer(() => Promise.all([workers, operators, proofs].map((proxy) => proxy.stop())));

  const secrets = { ...values, DROVER_JOIN_TOKEN: 'test-join-token' };
  const { services } = await composeConfig(file, {
    ...secrets,
    DROVER_MAX_UNCONFIRMED: '1000000',
    DROVER_PUBLIC_URL: workers.url,
    VAST_URL: market.url,
    VAST_API_KEY: market.key,
  });
  const [nats, postgres] = await Promise.all([
    startProductionNats(values, 3),
    startProductionPostgres(services.postgres),
  ]);
  defer(() => Promise.all([nats.stop(), postgres.stop()]));

  const hosts = { 'nats:4222': nats.addresses, 'postgres:5432': postgres.address };
  const replicas = await Promise.all(
    SERVICE_NAMES.flatMap((name) =>
      ports.map((own) => createReplica(name, services[name], hosts, own)),
    ),
  );
  defer(() => Promise.all(replicas.map((replica) => replica.stop())));
  // All at once, they would starve the specs that run beside this one. The controllers come first,
  // since the others are not ready without one.
  for (const name of SERVICE_NAMES) {
    await Promise.all(replicas.filter((one) => one.name === name).map((one) => one.up()));
  }

  const bus = await Bus.connect({ url: nats.urlOf('admin'), name: 'test' });
  defer(() => bus.close());
  const urls = { workers: workers.url, operators: operators.url, proofs: proofs.url };
  return { nats, postgres, market: market.model, replicas, bus, urls, secrets };
}
