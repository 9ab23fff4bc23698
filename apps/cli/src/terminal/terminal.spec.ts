import fc from 'fast-check';
import { escapeText, escapeJson, escapeLines } from './escape';
import { table } from './table';

const UNSAFE = /[\p{Cc}\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\u2028\u2029]/u;
const hostile = fc.string({
  unit: fc.constantFrom(...'\x1b\x07\x08\x7f\x9b\x9d\r\n\t\u202e\u2066\u200f\u2028[];0m2Ja"\\'),
});

describe('untrusted text', () => {
  it('holds no control once it is escaped', () => {
    const isSafe = (text) =>
      ![escapeText(text), ...escapeLines(text)].some((line) => UNSAFE.test(line));
    fc.assert(fc.property(hostile, isSafe), { seed: 1 });
  });

  it('keeps its value in JSON', () => {
    const property = fc.property(hostile, (text) => {
      expect(escapeJson({ [text]: text })).not.toMatch(UNSAFE);
      expect(JSON.parse(escapeJson({ [text]: text }, 2))).toEqual({ [text]: text });
    });
    fc.assert(property, { seed: 1 });
  });

  it('loses its colours, shows its other controls, and keeps its letters', () => {
    expect(escapeText('\x1b[31m失敗\x1b[0m\r\n\x1b[2Jé\u202e')).toBe('失敗 \\u001b[2Jé\\u202e');
  });
});

it('aligns a table by the width that its cells have on screen', () => {
  const rows = [
    { name: '東京', rate: 7 },
    { name: 'a\nb', rate: null },
  ];
  const lines = table(rows, [
    { title: 'name', cell: ({ name }) => name },
    { title: 'rate', cell: ({ rate }) => rate, right: true },
  ]);
  expect(lines.slice(1).map(({ text }) => text)).toEqual(['東京     7', 'a b      -']);
});
