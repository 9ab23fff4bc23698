import { newInstanceToken, parseConfig } from '@drover/config';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../../../../test/support/temp';
import { CHUNK_BYTES, logRedactor, packLogs } from './logs';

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

import fc from 'fast-check';

const texts = (text) =>
  packLogs(text, 'prover', 1)
    .chunks.flat()
    .map((line) => line.text);

it('drops blank lines and carriage returns', () => {
  expect(texts('one\r\n\r\n  \n  two\n')).toEqual(['one', '  two']);
});

it('cuts a push at 256 KiB, and says so', () => {
  const lines = texts(`${'x'.repeat(1023)}\n`.repeat(257));
  expect(lines).toHaveLength(257);
  expect(lines.at(-1)).toBe('The last 1024 bytes of this push were dropped.');
});

it('loses no character, and makes no chunk too large', () => {
  const line = fc
    .tuple(fc.constantFrom('x', '\0', '"', 'é', '🐑'), fc.integer({ min: 1, max: 12_000 }))
    .map(([character, times]) => character.repeat(times));
  fc.assert(
    fc.property(fc.array(line, { maxLength: 5 }), (lines) => {
      const { chunks, bytes } = packLogs(lines.join('\n'), '\0'.repeat(500), 1.8e12);
      const sizes = chunks.map((chunk) => Buffer.byteLength(JSON.stringify(chunk)));
      expect(Math.max(...sizes)).toBeLessThanOrEqual(CHUNK_BYTES);
      expect(sizes.reduce((a, b) => a + b, 0)).toBe(bytes + chunks.length);
      expect(chunks.flatMap((chunk) => chunk.map(({ text }) => text)).join('')).toBe(
        lines.join(''),
      );
    }),
    { seed: 1, numRuns: 50 },
  );
});
