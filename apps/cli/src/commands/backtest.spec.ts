import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rescore } from '../../../../libs/backtest/src/testing/rescore';
import { createCurio } from '../../../../test/support/curio';
import { startPostgres } from '../../../../test/support/postgres';
import { describeWith } from '../../../../test/support/programs';
import { tempDir } from '../../../../test/support/temp';
import { backtestCommand } from './backtest';

const folder = tempDir('backtest');

function traceFile(name: string, counts: (number | null)[]): string {
  const rows = counts.flatMap((count, hour) =>
    count === null ? [] : `${new Date(Date.UTC(2026, 2, 1, hour)).toISOString()},${count}`,
  );
  writeFileSync(join(folder, name), rows.join('\n'));
  return join(folder, name);
}

async function run(...args: string[]) {
  const output = { stdout: '', stderr: '' };
  const spies = (['stdout', 'stderr'] as const).map((stream) =>
    jest
      .spyOn(process[stream], 'write')
      .mockImplementation((text) => Boolean((output[stream] += text))),
  );
  try {
    await backtestCommand().exitOverride().parseAsync(args, { from: 'user' });
    return output;
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
}

const flat = traceFile('<b>flat.csv', Array(30).fill(300));

const [link, output] = [join(folder, 'link.csv'), join(folder, 'output')];
symlinkSync(flat, link);

describe('drover backtest', () => {
  it('prints JSON for the options given, and writes Drover’s decisions', async () => {
    const decisions = join(folder, 'decisions.txt');
    const options = '--mean-rate 100 --worker-rate 25 --dph 1 --boot 0.5h --wait-slo 90m --json';
    const { stdout, stderr } = await run(flat, ...options.split(' '), '--decisions', decisions);
    const { policies, scenario } = JSON.parse(stdout);
    expect(Object.keys(policies)).toEqual(['drover', 'fixed', 'on_off', 'hpa']);
    expect(policies.fixed).toMatchObject({
      cost_per_proof: expect.closeTo(0.04, 6),
      over_floor: expect.closeTo(1, 6),
      on_time: 1,
      setting: { workers: 4 },
    });
    expect(scenario).toMatchObject({ boot_min: 30, wait_slo_min: 90 });
    expect(readFileSync(decisions, 'utf8')).toMatch(/^(\d+\n){1799}4\n$/);
    expect(stderr).toContain('Replaying hpa');
  });

  it('prints a table, reports gaps, and writes a page with charts', async () => {
    const gappy = traceFile('<b>gap.csv', Array(30).fill(300).fill(null, 3, 5));
    const page = join(folder, 'report.html');
    const { stdout, stderr } = await run(gappy, '--html', page);
    expect(stdout).toMatch(/^fixed +\$0\.0120 +1\.00 +100\.0% +\$22 +0 +6 workers$/m);
    expect(stdout).toMatch(/^Spent on +Proving .*Peak fleet\n.*\nfixed +\$22 .* 6$/m);
    expect(stdout).toMatch(/peaks at 6 workers.* MaxPending of 18/);
    expect(stderr).toContain(
      'a gap of 2 h in all, counted as no demand: 2 h from 2026-03-01T03:00',
    );
    const html = readFileSync(page, 'utf8');
    expect(html.match(/<svg/g)).toHaveLength(12);
    expect(html).not.toMatch(/<b>gap|NaN|undefined/);
  });

  it('reports the whole cost with bids, and writes workers that score the same again', async () => {
    const hourly = Array.from({ length: 40 }, (_, hour) => (hour % 7 < 2 ? 900 : 120));
    const [workers, page] = [join(folder, 'workers.jsonl'), join(folder, 'bids.html')];
    const options =
      '--boot-cost 0.37 --notice 76m --bid-dph 0.3 --evictions 0.2 --outbid-for 1h --disk-dph 0.02 --restart 5m --json';
    const args = [...options.split(' '), '--workers', workers, '--html', page];
    const { stdout } = await run(traceFile('bids.csv', hourly), ...args);
    const { policies, scenario } = JSON.parse(stdout);
    expect(scenario).toMatchObject({ notice_min: 76, evictions: 0.2, outbid_for_min: 60 });
    expect(policies.best_on_bids.over_floor).toBeLessThan(policies.fixed.over_floor);
    expect(policies.drover.spend.stopped_disks).toBeGreaterThan(0);
    expect(policies.best_on_bids.spend.stopped_disks).toBeGreaterThan(0);

    const arrivals = hourly.flatMap((count) => Array(60).fill(count / 60));
    const again = rescore(readFileSync(workers, 'utf8'), arrivals, {
      ...{ worker_rate: 50, dph: 0.6, boot_min: 60, wait_slo_min: 120 },
      ...{ boot_cost: 0.37, bid_dph: 0.3, disk_dph: 0.02, restart_min: 5 },
    });
    expect(again.cost_per_proof).toBeCloseTo(policies.drover.cost_per_proof, 9);
    expect(again.on_time).toBeCloseTo(policies.drover.on_time, 6);
    expect(readFileSync(page, 'utf8')).toMatch(/on demand<.*>bids<.*>outbid/);
  });

  it('says so when an objective cannot be met', async () => {
    const burst = traceFile('burst.csv', Array(30).fill(0).fill(1e6, 25, 26));
    const { stdout } = await run(burst, '--launch-limit', '1');
    expect(stdout).toMatch(/^hpa .*none is 95% on time$/m);
    expect(stdout).toContain('Drover misses the objective');
  });

  it.each([
    [[], /either a trace file or --from-curio/],
    [[flat, '--boot', '60'], /with a unit/],
    [[flat, '--worker-rate', '0'], /number from 1/],
    [[flat, '--boot-failures', '15'], /like 15%/],
    [[flat, '--decisions', flat], /--decisions would overwrite the trace/],
    [[flat, '--workers', link], /--workers would overwrite the trace/],
    [[flat, '--html', output, '--workers', output], /--workers would overwrite the file of --html/],
    [[flat, '--workers', join(folder, 'no/such')], /--workers cannot write .* does not exist/],
    [[flat, '--workers', join(flat, 'under')], /--workers cannot write .* not a folder/],
    [[flat, '--html', folder], /--html cannot write .* is a folder/],
    [[flat, '--workers', ''], /--workers cannot write .* empty/],
    [[flat, '--boot-cost', '-1'], /--boot-cost.* from 0/],
    [[flat, '--bid-dph', '-0.3'], /--bid-dph.* from 0.001/],
    [[flat, '--bid-dph', '0.61'], /--bid-dph 0.61 is above --dph 0.6/],
    [[flat, '--bid-dph', '0.03'], /--bid-dph 0.03 .* --disk-dph 0.03/],
    [[flat, '--bid-dph', '0.3', '--evictions', '61'], /--evictions.* to 60/],
    [[flat, '--bid-dph', '0.3', '--outbid-for', '0m'], /--outbid-for.* from 1m/],
    [[flat, '--evictions', '1'], /--evictions .* needs --bid-dph/],
    [[flat, '--restart', '10m'], /--restart .* needs --bid-dph/],
    [[traceFile('short.csv', Array(24).fill(1))], /first day is a warm-up/],
    [[traceFile('none.csv', Array(30).fill(0))], /nothing to score/],
  ])('refuses bad arguments: %#', async (args, message) => {
    await expect(run(...args)).rejects.toThrow(message);
  });
});

describeWith('postgres')('drover backtest --from-curio', () => {
  it('replays the history in the database', async () => {
    const postgres = await startPostgres();
    try {
      const curio = await createCurio(await postgres.createDatabase());
      await curio.addTasks(96, { waited_s: 6 * 3600 });
      jest.replaceProperty(process, 'env', { ...process.env, DROVER_CURIO_URL: curio.url });
      const { policies, trace } = JSON.parse((await run('--from-curio', '2', '--json')).stdout);
      expect(trace).toMatchObject({ days: 2, mean_rate: expect.closeTo(2) });
      expect(policies.drover).toMatchObject({
        proofs: expect.closeTo(96),
        on_time: 1,
        launches: 2,
      });
    } finally {
      jest.restoreAllMocks();
      await postgres.stop();
    }
  });
});
