import { REMEDIES } from '@drover/fleet';
import fc from 'fast-check';
import { payloadOf } from './payload';

const sender = { name: 'fleet abcd on box', url: 'https://me:s3cret@drover.example' };
const alerts = (messages, keys = ['frozen']) =>
  messages.map((message, n) => ({ state: 'warning', key: keys[n % keys.length], message }));

describe("a webhook's payload", () => {
  it('has the same words for Slack and for Discord, with its sender and remedy, and no mention', () => {
    const rest = `\nFrom fleet abcd on box\n\`\`\`\nNext: ${REMEDIES.frozen.next}\nhttps://drover.example/remedies#frozen`;

    expect(payloadOf(alerts(['$1.50 < $2. Act & see.']), sender)).toMatchObject({
      text: '```\nDrover [warning] $1.50 &lt; $2. Act &amp; see.' + rest,
      content: '```\nDrover [warning] $1.50 < $2. Act & see.' + rest,
      allowed_mentions: { parse: [] },
    });
  });

  it('counts the lines that do not fit', () => {
    const { content } = payloadOf(
      alerts(Array.from({ length: 100 }, (_, n) => `alert ${n}`)),
      sender,
    );

    expect(content).toContain('alert 8\n… and 91 more.');
  });

  it('stays within the limits and holds no live markup, whatever the text', () => {
    const piece = fc.constantFrom(
      ...['@everyone', '<!channel>', '<@1>', '```', '`', '[a](https://evil.example)'],
      ...['www.evil.example', '&', '\n', '\0', '\ud800', '😀', 'words '],
    );
    const line = fc.string({ unit: piece, maxLength: 400, size: 'max' });

    const property = fc.property(fc.array(line, { minLength: 1, maxLength: 15 }), (lines) => {
      const { text, content } = payloadOf(alerts(lines, Object.keys(REMEDIES)), sender);

      expect(content.length).toBeLessThanOrEqual(2000);
      expect(text.length).toBeLessThanOrEqual(40_000);
      expect(text).not.toMatch(/[<>]/);
      for (const whole of [text, content]) {
        const [block, next, ...links] = whole.split(/\n(?=Next: |https:)/);
        expect(block).toMatch(/^```\n[^`]*\n```$/);
        expect(next).toBe(`Next: ${REMEDIES.frozen.next}`);
        expect(links.join('\n')).toMatch(/^(https:\/\/drover\.example\/remedies#[\w-]+\n?)+$/);
        expect(block).not.toMatch(/@\w|:\/\/|evil\.example|\0|\p{Cs}/u);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  });
});
