import {
  arrivalsOf,
  backtest,
  DEFAULT_SCENARIO,
  describeGaps,
  MOST_DAYS,
  readTrace,
  toHtml,
  toJson,
  toText,
  toWorkerLines,
  type Scenario,
  type TraceFormat,
} from '@drover/backtest';
import { currentEnv, parseConfig } from '@drover/config';
import { LEAST_BID, MOST_BID } from '@drover/fleet';
import { Command, Option } from 'commander';
import { writeFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { minutesIn, numberIn, share } from '../terminal/arguments';
import { checkOutputs } from './backtest-outputs';
import { printStderr } from '../terminal/output';
import { withProgress } from '../terminal/progress';

interface Options extends TraceFormat {
  fromCurio?: number;
  meanRate?: number;
  workerRate: number;
  dph: number;
  boot: number;
  waitSlo: number;
  bootFailures?: number;
  lifetime?: number;
  launchLimit?: number;
  mixedOffers?: boolean;
  bootCost?: number;
  notice?: number;
  bidDph?: number;
  evictions?: number;
  outbidFor: number;
  diskDph: number;
  restart: number;
  seed: number;
  json?: boolean;
  html?: string | true;
  decisions?: string;
  workers?: string;
}

const HTML_FILE = 'backtest.html';
const NEED_BIDS = ['--evictions', '--outbid-for', '--disk-dph', '--restart'];

export function backtestCommand(): Command {
  const { worker_rate, dph, boot_min, wait_slo_min, seed } = DEFAULT_SCENARIO;
  const { outbid_for_min, disk_dph, restart_min } = DEFAULT_SCENARIO;
  const minutesOption = (flags: string, about: string, least: number, preset: number, days = 1) =>
    new Option(flags, about).argParser(minutesIn(least, days)).default(preset, `${preset}m`);
  return new Command('backtest')
    .description("Replay demand against Drover's planner and the usual autoscalers")
    .argument('[trace]', `CSV with a time and a count in even buckets, up to ${MOST_DAYS} days`)
    .option('--from-curio <days>', "replay your own Curio's history", numberIn(2, MOST_DAYS))
    .option('--mean-rate <rate>', 'scale demand to this many proofs per hour', numberIn(0.01, 1e6))
    .option('--worker-rate <rate>', "a worker's proofs per hour", numberIn(1, 1e6), worker_rate)
    .option('--dph <dollars>', "a worker's price per hour", numberIn(0.001, 1000), dph)
    .addOption(minutesOption('--boot <time>', 'from launch to first proof', 0, boot_min))
    .addOption(
      minutesOption('--wait-slo <time>', '95% of proofs must start within it', 1, wait_slo_min),
    )
    .option('--boot-failures <share>', 'boots that are paid for and fail, like 15%', share)
    .option('--lifetime <time>', 'workers die after this long, on average', minutesIn(1, MOST_DAYS))
    .option('--launch-limit <count>', 'launches per 15 minutes', numberIn(1, 1e6, true))
    .option('--mixed-offers', 'rent from a made-up market of unlike machines')
    .option('--boot-cost <dollars>', 'paid at each launch, for its traffic', numberIn(0, 1000))
    .option('--notice <time>', 'Drover is told the arrivals so far ahead', minutesIn(0, 1))
    .option(
      '--bid-dph <dollars>',
      'offer bids at this price per hour, disk included',
      numberIn(LEAST_BID, MOST_BID.create),
    )
    .option('--evictions <rate>', 'how often an hour a bid is outbid', numberIn(0, 60))
    .addOption(
      minutesOption(
        '--outbid-for <time>',
        'mean time until it resumes',
        1,
        outbid_for_min,
        MOST_DAYS,
      ),
    )
    .option('--disk-dph <dollars>', 'its price per hour meanwhile', numberIn(0, 1000), disk_dph)
    .addOption(minutesOption('--restart <time>', 'from resuming to proving', 0, restart_min))
    .option(
      '--seed <number>',
      'for failures, deaths, evictions and the market',
      numberIn(0, 1e9, true),
      seed,
    )
    .addOption(new Option('--date-order <order>', 'how to read 01/02/2026').choices(['dmy', 'mdy']))
    .addOption(new Option('--decimal <mark>', 'how to read 1,234').choices(['point', 'comma']))
    .option('--column <name>', 'which column holds the counts')
    .option('--json', 'print JSON')
    .option('--html [file]', `write a report with charts (default: ${HTML_FILE})`)
    .option('--decisions <file>', 'write how many workers Drover wanted in each minute')
    .option('--workers <file>', "write each of Drover's workers, as a line of JSON")
    .action(run);
}

const scenarioOf = (options: Options): Scenario => ({
  worker_rate: options.workerRate,
  dph: options.dph,
  boot_min: options.boot,
  wait_slo_min: options.waitSlo,
  boot_failures: options.bootFailures ?? 0,
  lifetime_h: options.lifetime === undefined ? null : options.lifetime / 60,
  launch_limit: options.launchLimit ?? null,
  mixed_offers: options.mixedOffers ?? false,
  boot_cost: options.bootCost ?? 0,
  notice_min: options.notice ?? 0,
  bid_dph: options.bidDph ?? null,
  evictions: options.evictions ?? 0,
  outbid_for_min: options.outbidFor,
  disk_dph: options.diskDph,
  restart_min: options.restart,
  seed: options.seed,
});

function checkBids({ bidDph, dph, diskDph }: Options, command: Command): void {
  if (bidDph === undefined) {
    const given = command.options.find(
      (option) =>
        NEED_BIDS.includes(option.long ?? '') &&
        command.getOptionValueSource(option.attributeName()) === 'cli',
    );
    if (given) throw new Error(`${given.long} is about bids, so it needs --bid-dph.`);
  } else if (bidDph > dph) {
    throw new Error(`--bid-dph ${bidDph} is above --dph ${dph}. No bid costs more than on demand.`);
  } else if (bidDph - diskDph < LEAST_BID - 1e-9) {
    throw new Error(
      `--bid-dph ${bidDph} includes the disk, so it must be at least ${LEAST_BID} above --disk-dph ${diskDph}.`,
    );
  }
}

async function run(path: string | undefined, options: Options, command: Command): Promise<void> {
  const html = options.html === true ? HTML_FILE : options.html;
  const { decisions, workers } = options;
  checkBids(options, command);
  await checkOutputs({ '--html': html, '--decisions': decisions, '--workers': workers }, path);

  const { source, trace } = await loadSource(path, options);
  const arrivals = arrivalsOf(trace, options.meanRate);
  const gaps = describeGaps(trace);
  if (gaps) printStderr(gaps);

  const scenario = scenarioOf(options);
  const results = await withProgress(({ show }) =>
    backtest(arrivals, scenario, (stage, done) => show(`Replaying ${stage}`, done, 1)),
  );
  const report = { source, trace, arrivals, scenario, ...results };

  process.stdout.write(
    options.json ? `${JSON.stringify(toJson(report), null, 2)}\n` : toText(report),
  );
  const { drover } = report.policies;
  if (decisions) await writeFile(decisions, `${drover.timeline.wanted.join('\n')}\n`);
  if (workers) await writeFile(workers, toWorkerLines(drover.workers));
  if (html) {
    await writeFile(html, toHtml(report));
    printStderr(`Wrote ${html}.`);
  }
}

async function loadSource(path: string | undefined, options: Options) {
  const { fromCurio: days } = options;
  if (path !== undefined && days === undefined) {
    return { source: basename(path), trace: await readTrace(path, options) };
  }
  if (path !== undefined || days === undefined) {
    throw new Error('Give either a trace file or --from-curio DAYS.');
  }
  const { DROVER_CURIO_URL: url, DROVER_CURIO_SCHEMA: schema } = parseConfig(currentEnv());
  if (!url)
    throw new Error("--from-curio needs DROVER_CURIO_URL, the address of Curio's database.");
  // It loads Nest, which replaying a file can do without.
  const { readArrivalHistory } = await import('@drover/demand');
  const { start, bucket_s, counts } = await readArrivalHistory({ url, schema, days });
  const trace = { start, bucket_min: bucket_s / 60, counts, gaps: [] };
  return { source: `Curio's last ${days} days`, trace };
}
