import fc from 'fast-check';
import { payloadOf } from './payload';

describe("a webhook's payload", () => {
  it('has the same words for Slack and for Discord, and allows no mention', () => {
    expect(payloadOf(['Drover [warning] $1.50 < $2. Act & see.'])).toMatchObject({
      text: '```\nDrover [warning] $1.50 &lt; $2. Act &amp; see.\n```',
      content: '```\nDrover [warning] $1.50 < $2. Act & see.\n```',
      allowed_mentions: { parse: [] },
    });
  });

  it('counts the lines that do not fit', () => {
    const { content } = payloadOf(Array.from({ length: 100 }, (_, n) => `alert ${n}`));

    expect(content).toContain('alert 9\n… and 90 more.');
  });

  it('stays within the limits and holds no live markup, whatever the text', () => {
    const piece = fc.constantFrom(
      ...['@everyone', '<!channel>', '<@1>', '```', '`', '[a](https://evil.example)'],
      ...['www.evil.example', '&', '\n', '\0', '\ud800', '😀', 'words '],
    );
    const line = fc.string({ unit: piece, maxLength: 400, size: 'max' });

    const property = fc.property(fc.array(line, { minLength: 1, maxLength: 15 }), (lines) => {
      const { text, content } = payloadOf(lines);

      expect(content.length).toBeLessThanOrEqual(2000);
      expect(text.length).toBeLessThanOrEqual(40_000);
      expect(text).not.toMatch(/[<>]/);
      for (const block of [text, content]) {
        expect(block).toMatch(/^```\n[^`]*\n```$/);
        expect(block).not.toMatch(/@\w|:\/\/|evil\.example|\0|\p{Cs}/u);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  });
});
