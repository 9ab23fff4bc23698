import { checkModel } from '@drover/agent';
import { isLoopbackUrl, type Config } from '@drover/config';
import { checkCurio } from '@drover/demand';
import { failureOfCall, send } from '@drover/outgoing';
import { failed, notConfigured, ok, TIMEOUT_MS, warning, type CheckResult } from './result';
import type { DroverState } from './running-drover';

export const onlyInDrover = (name: keyof Config): CheckResult =>
  warning(
    `The running Drover has ${name}, and this shell does not.`,
    'Set it here too, to have it checked.',
  );

/** Drover's refusal of a GET shows that the proxy passes the jobs' paths on. */
const ANSWERS = {
  '/healthz': { status: 200, text: /"ok":\s*true/ },
  '/worker.sh': { status: 200, text: /^#!\/bin\/sh/ },
  '/jobs/input': { status: 405, text: /takes POST/ },
};

export async function checkPublicUrl(
  config: Config,
  running: DroverState | null,
): Promise<CheckResult> {
  const { DROVER_PUBLIC_URL: url, DROVER_LISTEN: listen } = config;
  const forward = `forwards to the workers' port, ${listen.host}:${listen.port}`;
  if (url === undefined) {
    if (running?.has('public_url')) return onlyInDrover('DROVER_PUBLIC_URL');
    return notConfigured(
      'Nothing can be launched.',
      `Set DROVER_PUBLIC_URL to an https address that ${forward}.`,
    );
  }

  const { origin } = new URL(url);
  for (const [path, expected] of Object.entries(ANSWERS)) {
    const problem = await problemWith(url + path, expected);
    if (!problem) continue;
    const fix = `${running ? 'Make' : 'Start Drover, and make'} sure that DROVER_PUBLIC_URL ${forward}.`;
    return failed(`${path} at ${origin} ${problem}.`, fix);
  }
  const found = `${origin} answers /healthz, /worker.sh and /jobs.`;
  return isLoopbackUrl(url) && !isLoopbackUrl(config.VAST_URL)
    ? warning(
        `${found} A rented machine cannot reach it.`,
        'Set DROVER_PUBLIC_URL to a public address.',
      )
    : ok(found);
}

async function problemWith(
  url: string,
  expected: { status: number; text: RegExp },
): Promise<string | null> {
  try {
    // Workers follow no redirect.
    const response = await send(url, {
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const body = await response.text();
    if (response.status !== expected.status) return `got status ${response.status}`;
    return expected.text.test(body) ? null : 'is answered by something other than Drover';
  } catch (error) {
    return failureOfCall(error).problem;
  }
}

export async function checkDemand(
  config: Config,
  running: DroverState | null,
): Promise<CheckResult> {
  const { DROVER_CURIO_URL: url, DROVER_CURIO_SCHEMA: schema } = config;
  if (url === undefined) {
    return running?.has('demand')
      ? notConfigured('DROVER_CURIO_URL is not set here, and Drover gets its demand another way.')
      : notConfigured(
          'There is no demand until Curio calls, and then Drover sees only its open calls.',
          "Set DROVER_CURIO_URL to Curio's database, or POST another queue's figures to /api/demand.",
        );
  }
  const curio = await checkCurio({ url, schema, timeoutMs: TIMEOUT_MS });
  const { message, warnings } = curio;
  if (!curio.ok) return failed(message, 'Check DROVER_CURIO_URL and DROVER_CURIO_SCHEMA.');
  return warnings.length > 0 ? warning([message, ...warnings].join(' ')) : ok(message);
}

export async function checkAgentModel(config: Config): Promise<CheckResult> {
  const { status, message } = await checkModel(config);
  if (status === 'ok') return ok(message);
  return (status === 'failed' ? failed : notConfigured)(message);
}
