import {
  isLive,
  isOutbid,
  oneLine,
  type Finding,
  type FindingCause,
  type HostReport,
} from '@drover/fleet';
import { sinceRecovery, type InstanceHistory } from './history';

interface Signature {
  cause: FindingCause;
  advice: string;
  /** Empty if this is not what happened. */
  evidence(history: InstanceHistory): string[];
}

const QUOTES = 3;
const KILLED_BY_SIGNAL_9 = 137;
const NEARLY_FULL_GB = 1;
const GIB = 2 ** 30;
const HUNG = /has not answered for \d+ s\. Killing it|A job ran out of time/;
const EXIT = /(exit code|exited with status) \d+/;
/** The kernel's words, and then those of a program that was refused memory. */
const NO_MEMORY =
  /out of memory: killed|oom-kill|OOMKilled|memory allocation of \d+ bytes failed|std::bad_alloc|cannot allocate memory|runtime: out of memory/i;

const matching = ({ logs, market, instance }: InstanceHistory, pattern: RegExp): string[] =>
  [...logs, `marketplace: ${market.message ?? ''}`, `kill: ${instance.kill?.reason ?? ''}`]
    .filter((line) => pattern.test(line))
    .slice(-QUOTES);

const lastHost = ({ heartbeats }: InstanceHistory): HostReport => heartbeats.at(-1)?.host ?? {};

const when = (condition: boolean, ...evidence: string[]): string[] => (condition ? evidence : []);

const killedFor = (
  { instance: { kill } }: InstanceHistory,
  cause: string,
  from?: string,
): string[] =>
  when(kill?.cause === cause && (!from || kill.from === from), `kill: ${kill?.reason ?? ''}`);

/** The watchdog's signal 9 leaves no message: only an exit code, and memory that was high. */
function watchdog(history: InstanceHistory): string[] {
  const { prover_exit_code, oom_kills } = lastHost(history);
  // Only the latest exit counts. The worker itself ends a prover that hangs, with the same signal.
  const ends = history.logs.filter((line) => EXIT.test(line) || HUNG.test(line));
  const hung = ends.slice(-2).some((line) => HUNG.test(line));
  const killed = ends.slice(-1).filter((line) => /(code|status) 137\b/.test(line));
  const evidence = [
    ...matching(history, NO_MEMORY),
    ...when((oom_kills ?? 0) > 0, `heartbeat: oom_kills is ${oom_kills ?? 0}`),
    ...when(!hung, ...killed),
    ...when(!hung && prover_exit_code === KILLED_BY_SIGNAL_9, 'heartbeat: the prover got signal 9'),
  ];
  const peak = Math.max(0, ...history.heartbeats.map(({ host }) => host?.mem_used_bytes ?? 0));
  const memory = when(peak > 0, `heartbeat: memory in use reached ${Math.round(peak / GIB)} GiB`);
  return when(evidence.length > 0, ...evidence, ...memory);
}

function unreachable(history: InstanceHistory): string[] {
  const { instance, market, heartbeats } = history;
  const wasWell = heartbeats.at(-1)?.prover_up !== false;
  return [
    ...when(market.status === 'offline', 'marketplace: the machine is offline'),
    ...matching(history, /^kill: vast\.ai shows it as (offline|unknown)/),
    ...when(
      wasWell && instance.kill?.cause === 'unhealthy',
      ...matching(history, /^kill: it sent no heartbeat/),
    ),
  ];
}

const isFetching = ({ instance }: InstanceHistory): boolean =>
  ['launching', 'registered'].includes(instance.kill?.from ?? instance.state);

/** In the order in which one explains another: a full disk breaks a download, and so on. */
const SIGNATURES: Signature[] = [
  {
    cause: 'disk_full',
    advice: 'Raise disk_gb, or find what fills the disk.',
    evidence: (history) => [
      ...matching(history, /no space left on device|ENOSPC|disk quota exceeded/i),
      ...when(
        (lastHost(history).disk_free_gb ?? Infinity) < NEARLY_FULL_GB,
        'heartbeat: under 1 GB of disk is free',
      ),
    ],
  },
  {
    cause: 'driver_crash',
    advice: 'The fault is in the host. Ban the machine if it happens again.',
    evidence: (history) =>
      matching(
        history,
        /NVRM: Xid|fallen off the bus|CUDA error: (?!out of memory)|determine the device handle|Failed to initialize NVML/i,
      ),
  },
  {
    cause: 'memory_watchdog',
    advice: "Set cuzk's memory.total_budget below the container's limit, or rent more RAM.",
    evidence: watchdog,
  },
  {
    cause: 'host_unreachable',
    advice: 'If many hosts go at once, check that DROVER_PUBLIC_URL can be reached.',
    evidence: unreachable,
  },
  {
    cause: 'broken_download',
    advice: 'If other machines fail alike, check the image and the source of the parameters.',
    evidence: (history) =>
      when(
        isFetching(history),
        ...matching(
          history,
          /unexpected EOF|(failed to|error) pull(ing)? image|manifest unknown|checksum mismatch|curl: \(\d+\)|params step ended with exit code/i,
        ),
      ),
  },
  {
    cause: 'slow_download',
    advice: 'Ask for more inet_down in offer_filter, or allow the download more time.',
    evidence: (history) => [
      ...killedFor(history, 'timeout', 'registered'),
      ...when(history.market.status === 'loading', ...killedFor(history, 'timeout', 'launching')),
    ],
  },
  {
    cause: 'slow_hardware',
    advice: 'Nothing to do: the machine is skipped for a while, and its record counts against it.',
    evidence: (history) => killedFor(history, 'bench_failed'),
  },
];

/** What the worker's own exit says when nothing more telling does. A model may know better. */
const PROVER_CRASH: Signature = {
  cause: 'prover_crash',
  advice: "Read the prover's log. If other machines fail alike, suspect the image.",
  evidence: (history) =>
    matching(
      history,
      /panicked at|prover (step ended|exited) with|prover has not answered|^kill: its prover/,
    ),
};

/** The finding that needs no model. */
export function recognise(whole: InstanceHistory): Finding {
  // The marketplace has killed its processes, which would read as a crash or a dead host.
  if (isOutbid(whole.instance)) {
    const advice = 'It is outbid, which is no fault. It resumes when its bid leads again.';
    return { cause: 'healthy', evidence: [], advice, found_by: 'signature' };
  }
  const history = sinceRecovery(whole);
  for (const signature of [...SIGNATURES, PROVER_CRASH]) {
    const evidence = signature.evidence(history).map((line) => oneLine(line, 500));
    const { cause, advice } = signature;
    if (evidence.length > 0) return { cause, evidence, advice, found_by: 'signature' };
  }
  const { instance, heartbeats } = history;
  const isWell = isLive(instance) && (instance.state !== 'running' || heartbeats.at(-1)?.prover_up);
  return {
    cause: isWell ? 'healthy' : 'unknown',
    evidence: history.events.slice(-QUOTES).map((line) => oneLine(line, 500)),
    advice: isWell ? 'No known fault shows.' : 'No known fault shows. Read its logs.',
    found_by: 'signature',
  };
}

export const isConclusive = ({ cause }: Finding): boolean =>
  SIGNATURES.some((signature) => signature.cause === cause);
