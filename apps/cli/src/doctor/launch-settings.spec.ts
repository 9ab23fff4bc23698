import { DEFAULT_SETTINGS } from '@drover/fleet';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../../../../test/support/temp';
import { checkWorkerEnv } from './launch-settings';

const custom = { worker_mode: 'custom' };

it.each([
  [custom, undefined, 'warning'],
  [custom, 'OTHER=1', 'warning'],
  [custom, 'WORKER_PROVER_CMD=prove', 'ok'],
  [{ ...custom, onstart: 'exec prove' }, undefined, 'not_configured'],
  [{}, undefined, 'not_configured'],
  [{}, 'WORKER_PROVER_CMD=prove', 'warning'],
])("with the settings %j and the workers' variables %s, finds %s", (settings, text, status) => {
  const path = text && join(tempDir(), 'worker.env');
  if (path) writeFileSync(path, text);

  const result = checkWorkerEnv(
    { DROVER_WORKER_ENV_FILE: path },
    { ...DEFAULT_SETTINGS, ...settings },
  );

  expect(result.status).toBe(status);
});
