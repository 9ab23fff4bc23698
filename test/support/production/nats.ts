import { inPackage } from '@drover/config';
import { eventually } from '../eventually';
import { programPath } from '../programs';
import { tempDir } from '../temp';
import { launch } from './programs';
import { freePort } from '../ports';

/** nats-server on the files in infra/nats: one as in Compose, or three as in Kubernetes. */
export async function startProductionNats(passwords, size = 1) {
  const clusterPorts = await Promise.all(Array.from({ length: size }, freePort));
  const route = (port) => `nats://route:${passwords.NATS_PASSWORD_ROUTE}@127.0.0.1:${port}`;
  const config = inPackage('infra/nats', size === 1 ? 'server.conf' : 'cluster.conf');
  const servers = await Promise.all(
    clusterPorts.map((port, index) =>
      startServer(config, {
        ...passwords,
        NATS_SERVER_NAME: `nats-${index}`,
        NATS_CLUSTER_LISTEN: `127.0.0.1:${port}`,
        NATS_ROUTES: JSON.stringify(clusterPorts.map(route)),
      }),
    ),
  );
  const addresses = servers.map(({ port }) => `127.0.0.1:${port}`).join(',');
  const healthy = () => Promise.all(servers.map((server) => server.healthy()));
  await healthy();

  return {
    servers,
    addresses,
    healthy,
    urlOf: (user) =>
      `nats://${user}:${passwords[`NATS_PASSWORD_${user.toUpperCase()}`]}@${addresses}`,
    /** What the servers have refused, as `USER SUBJECT`. */
    violations: () =>
      servers
        .flatMap((server) => [
          ...server.log().matchAll(/Violation - User "(\w+)", Subject "(.*?)"/g),
        ])
        .map(([, user, subject]) => `${user} ${subject}`),
    stop: () => Promise.all(servers.map((server) => server.kill())),
  };
}

async function startServer(config, env) {
  const [port, monitor] = [await freePort(), await freePort()];
  const flags = { config, store_dir: tempDir('nats'), addr: '127.0.0.1', port, http_port: monitor };
  const command = [
    programPath('nats-server'),
    ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`),
  ];
  const runs = [launch(command, env)];
  const log = () => runs.map((one) => one.log()).join('');

  return {
    name: env.NATS_SERVER_NAME,
    port,
    log,
    signal: (signal) => runs.at(-1).signal(signal),
    kill: () => runs.at(-1).stop(),
    start: () => void runs.push(launch(command, env)),
    healthy: () =>
      eventually(
        async () => {
          const response = await fetch(`http://127.0.0.1:${monitor}/healthz`).catch(() => null);
          if (!response?.ok) throw new Error(`NATS is not healthy:\n${log().slice(-2000)}`);
        },
        { intervalMs: 200 },
      ),
  };
}
