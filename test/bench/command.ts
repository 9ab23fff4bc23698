import assert from 'node:assert';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { runDrover } from '../support/drover';
import { heading, millisecondsOf, percentile, report, rounded } from './support/figures';
import { benchmark, withNewDrover } from './support/harness';

const CALLS = 31;
/** What release 0.1.0 takes, measured in this way. */
const MOST_TIMES = 5.3;

async function drover({ env }) {
  const status = async () => assert.equal((await runDrover(['status'], env)).code, 0);
  const bareNode = () => promisify(execFile)(process.execPath, ['-e', '0'], { env: {} });
  const [times, bareTimes] = [[], []];
  while (times.length < CALLS) {
    times.push(await millisecondsOf(status));
    bareTimes.push(await millisecondsOf(bareNode));
  }
  const [took, bare] = [percentile(times, 0.5), percentile(bareTimes, 0.5)];
  report('over node -e 0', took / bare, '×', {
    atMost: MOST_TIMES,
    note: `medians ${rounded(took)} and ${rounded(bare)} ms`,
  });
}

benchmark(async () => {
  heading(`drover status, ${CALLS} times`);
  await withNewDrover(drover);
});
