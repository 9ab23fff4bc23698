import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import {
  backtest,
  DEFAULT_SCENARIO,
  describeGaps,
  minutes,
  MOST_DAYS,
  perMinute,
  toHtml,
  toJson,
  toText,
  WARM_UP_MIN,
  type Scenario,
  type TraceFormat,
} from '@drover/backtest';
import { Command, Option } from 'commander';
import { minutesIn, numberIn, share } from './options';
import { progressOn } from './progress';
import { loadSource } from './source';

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
  seed: number;
  json?: boolean;
  html?: string | true;
  decisions?: string;
}

const HTML_FILE = 'backtest.html';

export function backtestCommand(): Command {
  const { worker_rate, dph, boot_min, wait_slo_min, seed } = DEFAULT_SCENARIO;
  const span = (flags: string, about: string, least: number, preset: number) =>
    new Option(flags, about).argParser(minutesIn(least, 1)).default(preset, `${preset}m`);
  return new Command('backtest')
    .description("Replay demand against Drover's planner and the usual autoscalers")
    .argument('[trace]', `CSV with a time and a count in even buckets, up to ${MOST_DAYS} days`)
    .option('--from-curio <days>', "replay your own Curio's history", numberIn(2, MOST_DAYS))
    .option('--mean-rate <rate>', 'scale demand to this many proofs per hour', numberIn(0.01, 1e6))
    .option('--worker-rate <rate>', "a worker's proofs per hour", numberIn(1, 1e6), worker_rate)
    .option('--dph <dollars>', "a worker's price per hour", numberIn(0.001, 1000), dph)
    .addOption(span('--boot <time>', 'from launch to first proof', 0, boot_min))
    .addOption(span('--wait-slo <time>', '95% of proofs must start within it', 1, wait_slo_min))
    .option('--boot-failures <share>', 'boots that are paid for and fail, like 15%', share)
    .option('--lifetime <time>', 'workers die after this long, on average', minutesIn(1, MOST_DAYS))
    .option('--launch-limit <count>', 'launches per 15 minutes', numberIn(1, 1e6, true))
    .option('--mixed-offers', 'rent from a made-up market of unlike machines')
    .option('--seed <number>', 'for failures, deaths and the market', numberIn(0, 1e9, true), seed)
    .addOption(new Option('--date-order <order>', 'how to read 01/02/2026').choices(['dmy', 'mdy']))
    .addOption(new Option('--decimal <mark>', 'how to read 1,234').choices(['point', 'comma']))
    .option('--column <name>', 'which column holds the counts')
    .option('--json', 'print JSON')
    .option('--html [file]', `write a report with charts (default: ${HTML_FILE})`)
    .option('--decisions <file>', 'write how many workers Drover wanted in each minute')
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
  seed: options.seed,
});

async function run(path: string | undefined, options: Options): Promise<void> {
  const tell = (text: string) => void process.stderr.write(text);
  const html = options.html === true ? HTML_FILE : options.html;
  if (path && [html, options.decisions].some((file) => file && resolve(file) === resolve(path))) {
    throw new Error(`That would overwrite the trace ${path}. Name another file to write.`);
  }

  const { source, trace } = await loadSource(path, options);
  const arrivals = perMinute(trace.counts, trace.bucket_min, options.meanRate);
  if (arrivals.length <= WARM_UP_MIN) {
    throw new Error(
      `The trace covers ${minutes(arrivals.length)}. Its first day is a warm-up, so it must be longer.`,
    );
  }
  if (!arrivals.subarray(WARM_UP_MIN).some((count) => count > 0)) {
    throw new Error(
      'No proof arrives after the first day, which is a warm-up, so there is nothing to score.',
    );
  }
  const gaps = describeGaps(trace);
  if (gaps) tell(`${gaps}\n`);

  const scenario = scenarioOf(options);
  const progress = progressOn(tell, process.stderr.isTTY);
  const report = {
    source,
    trace,
    arrivals,
    scenario,
    ...backtest(arrivals, scenario, progress.show),
  };
  progress.end();

  process.stdout.write(
    options.json ? `${JSON.stringify(toJson(report), null, 2)}\n` : toText(report),
  );
  if (options.decisions) {
    await writeFile(options.decisions, `${report.policies.drover.timeline.wanted.join('\n')}\n`);
  }
  if (html) {
    await writeFile(html, toHtml(report));
    tell(`Wrote ${html}.\n`);
  }
}
