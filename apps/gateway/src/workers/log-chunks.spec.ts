import fc from 'fast-check';
import { CHUNK_BYTES, packLogs } from './log-chunks';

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
