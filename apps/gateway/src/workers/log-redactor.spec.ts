import { newInstanceToken, parseConfig } from '@drover/config';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../../../../test/support/temp';
import { logRedactor } from './log-redactor';

it("hides the worker's token and variables, whatever they are called", () => {
  const file = join(tempDir(), 'worker.env');
  writeFileSync(file, 'DB_USER=hunter2222\nDEBUG=1\n');
  const redact = logRedactor(parseConfig({ DROVER_WORKER_ENV_FILE: file }));

  const line = `1: db.example refused hunter2222 for ${newInstanceToken('a')}`;
  expect(redact(line, 'a')).toBe('1: db.example refused [secret] for [secret]');
});

it("hides the secrets of a URL, also where the file is the provisioner's alone", () => {
  const redact = logRedactor(parseConfig({ DROVER_WORKER_ENV_FILE: join(tempDir(), 'absent') }));

  expect(redact('postgres://curio:hunter2@db:5433/x http://db:80/a?sig=b', 'a')).toBe(
    'postgres://[secret]@db:5433/x http://db:80/a?[secret]',
  );
});
