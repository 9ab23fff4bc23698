import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../../support/temp';

function summarize(statuses: string[], unloadable = 0) {
  const file = join(tempDir(), 'results.json');
  const results = {
    numPassedTests: statuses.filter((status) => status === 'passed').length,
    numFailedTests: statuses.filter((status) => status === 'failed').length,
    numRuntimeErrorTestSuites: unloadable,
    testResults: [{ assertionResults: statuses.map((status) => ({ status, fullName: status })) }],
  };
  writeFileSync(file, JSON.stringify(results));
  const script = join(__dirname, '../../../.ci/summarize.js');
  const { status, stdout } = spawnSync(process.execPath, [script, file], { encoding: 'utf8' });
  return [stdout.trim().split('\n').at(-1), status];
}

it.each([
  [['passed', 'passed'], 0, '2 passed, 0 failed', 0],
  [['passed', 'failed'], 0, '1 passed, 1 failed', 1],
  [['passed'], 1, '1 passed, 1 failed', 1],
  [['passed', 'pending', 'todo'], 0, '1 passed, 0 failed, 2 skipped', 1],
  [[], 0, '0 passed, 0 failed', 1],
])('CI closes %j and %i unloadable files with "%s"', (statuses, unloadable, line, exitCode) => {
  expect(summarize(statuses, unloadable)).toEqual([line, exitCode]);
});
