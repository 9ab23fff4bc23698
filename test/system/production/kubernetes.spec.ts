import { parseConfig } from '@drover/config';
import { SERVICE_NAMES } from '@drover/runtime';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../support/eventually';
import { describeWith, programPath } from '../../support/programs';
import { tempDir } from '../../support/temp';
import { composeConfig, launch, newSecrets, run } from '../../support/production/programs';
import { freePort } from '../../support/ports';

const flags = (values) => Object.entries(values).map(([flag, value]) => `--${flag}=${value}`);

async function startApiServer() {
  const [folder, token] = [tempDir('kubernetes'), randomUUID()];
  const write = (name, text) => (writeFileSync(join(folder, name), text), join(folder, name));
  const [client, peer, port] = [await freePort(), await freePort(), await freePort()];
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const key = write('key.pem', privateKey.export({ type: 'sec1', format: 'pem' }));
  const etcd = launch([
    programPath('etcd'),
    ...flags({
      'listen-client-urls': `http://127.0.0.1:${client}`,
      'advertise-client-urls': `http://127.0.0.1:${client}`,
      'listen-peer-urls': `http://127.0.0.1:${peer}`,
    }),
  ]);
  const server = launch([
    programPath('kube-apiserver'),
    ...flags({
      'etcd-servers': `http://127.0.0.1:${client}`,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'endpoint-reconciler-type': 'none',
      'secure-port': port,
      'cert-dir': folder,
      'token-auth-file': write('tokens.csv', `${token},test,1,system:masters\n`),
      'service-account-key-file': key,
      'service-account-signing-key-file': key,
      'service-account-issuer': 'test',
    }),
  ]);
  const access = flags({
    server: `https://127.0.0.1:${port}`,
    'certificate-authority': join(folder, 'apiserver.crt'),
    token,
  });
  const kubectl = (...args) => run('kubectl', [...access, ...args]);
  await eventually(() => kubectl('get', '--raw=/readyz'), { intervalMs: 500 });
  return { kubectl, write, stop: () => Promise.all([server.stop(), etcd.stop()]) };
}

/** A container's arguments and environment, as the kubelet works them out. */
function resolve({ metadata, spec }, objects, secrets) {
  const [{ args, env: entries, envFrom = [] }] = spec.containers;
  const configMap = (name) =>
    objects.find((one) => one.kind === 'ConfigMap' && one.metadata.name === name).data;
  const env = Object.assign({}, ...envFrom.map((from) => configMap(from.configMapRef.name)));
  const expand = (text) => text.replace(/\$\((\w+)\)/g, (whole, name) => env[name] ?? whole);
  for (const { name, value, valueFrom: { secretKeyRef, fieldRef } = {} } of entries) {
    if (secretKeyRef) env[name] = secrets[secretKeyRef.key];
    else if (fieldRef?.fieldPath === 'status.podIP') env[name] = '127.0.0.1';
    else if (fieldRef)
      env[name] = metadata.labels[/'(.*)'/.exec(fieldRef.fieldPath)?.[1]] ?? 'nats-0';
    else env[name] = expand(value);
  }
  return { args: args.map(expand), env };
}

describeWith(
  'kube-apiserver',
  'etcd',
  'kubectl',
  'docker-compose',
  'nats-server',
)('infra/kubernetes', () => {
  let cluster, secrets;
  beforeAll(async () => {
    [cluster, secrets] = await Promise.all([startApiServer(), newSecrets()]);
    await cluster.kubectl('apply', '--filename=infra/kubernetes/base/namespace.yaml');
  });
  afterAll(() => cluster?.stop());

  // The namespace asks for the restricted standard, and a pod template that breaks it is a warning.
  async function apply(source) {
    const strictly = ['--dry-run=server', '--validate=strict', '--warnings-as-errors'];
    return JSON.parse(
      (await cluster.kubectl('apply', ...strictly, '--output=json', source)).stdout,
    );
  }
  let applying;
  const objects = async () => (await (applying ??= apply('--kustomize=infra/kubernetes'))).items;
  const named = (items, kind, name) =>
    items.find((one) => one.kind === kind && one.metadata.name === name);

  it('is accepted, with two replicas and a disruption budget for each service', async () => {
    const items = await objects();

    for (const name of SERVICE_NAMES) {
      const { replicas, selector } = named(items, 'Deployment', `drover-${name}`).spec;
      expect(replicas).toBe(2);
      expect(selector.matchLabels['app.kubernetes.io/component']).toBe(name);
      expect(named(items, 'PodDisruptionBudget', `drover-${name}`).spec.selector).toEqual(selector);
    }
    expect(named(items, 'StatefulSet', 'nats').spec.replicas).toBe(3);
  });

  it('would be refused with a container that may gain privileges', async () => {
    const agent = structuredClone(named(await objects(), 'Deployment', 'drover-agent'));
    agent.spec.template.spec.containers[0].securityContext.allowPrivilegeEscalation = true;

    await expect(
      apply(`--filename=${cluster.write('agent.json', JSON.stringify(agent))}`),
    ).rejects.toThrow(/PodSecurity "restricted/);
  });

  it('gives each service the command and the secrets that Compose gives it', async () => {
    const optional = [
      ...['DROVER_VIEWER_TOKEN', 'DROVER_JOIN_TOKEN', 'DROVER_OWN_TOKEN'],
      ...['VAST_API_KEY', 'OPENAI_API_KEY'],
    ];
    const given = {
      ...Object.fromEntries(optional.map((name) => [name, randomUUID()])),
      DROVER_IMAGE_LOGIN: '-u us -p secret registry.invalid',
      DROVER_CURIO_URL: 'postgres://curio.invalid/curio',
      DROVER_WEBHOOK_URL: 'https://webhook.invalid',
      DROVER_PING_URL: 'https://ping.invalid',
    };
    const values = { ...secrets.values, ...given };
    const { services } = await composeConfig(secrets.file, given);
    const databases = {
      DATABASE_URL_GATEWAY: services.gateway.environment.DROVER_DATABASE_URL,
      DATABASE_URL_PROJECTOR: services.projector.environment.DROVER_DATABASE_URL,
    };
    const held = (env) =>
      Object.keys(values).filter((key) => Object.values(env).join(' ').includes(values[key]));

    for (const name of SERVICE_NAMES) {
      const { template } = named(await objects(), 'Deployment', `drover-${name}`).spec;
      const { args, env } = resolve(template, await objects(), { ...values, ...databases });

      expect(args).toEqual(services[name].command);
      expect(held(env)).toEqual(held(services[name].environment));
      expect(parseConfig(env).DROVER_NATS_URL).toMatch(
        `nats://${name}:${env.NATS_PASSWORD}@nats-0`,
      );
    }
  });

  it('gives NATS a configuration that it accepts', async () => {
    const { template } = named(await objects(), 'StatefulSet', 'nats').spec;
    const { env } = resolve(template, await objects(), secrets.values);
    const { data } = named(await objects(), 'ConfigMap', template.spec.volumes[0].configMap.name);
    const paths = Object.entries(data).map(([name, text]) => cluster.write(name, text));
    const config = paths.find((path) => path.endsWith('cluster.conf'));

    const { stdout, stderr } = await run('nats-server', ['-t', '--config', config], { env });

    expect(stdout + stderr).toContain('is valid');
  });

  it('can leave NATS to a cluster that exists', async () => {
    const { items } = await apply('--kustomize=infra/kubernetes/existing-nats');
    const { template } = named(items, 'Deployment', 'drover-agent').spec;

    expect(named(items, 'StatefulSet', 'nats')).toBeUndefined();
    expect(resolve(template, items, secrets.values).env.DROVER_NATS_URL).toBe(
      `tls://agent:${secrets.values.NATS_PASSWORD_AGENT}@nats.example.com:4222`,
    );
  });
});
