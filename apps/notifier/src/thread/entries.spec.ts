import fc from 'fast-check';
import { OUTBID } from '../../../../libs/fleet/src/testing/samples';
import { JOIN, own, Scenario } from '../../../../libs/fleet/src/testing/scenario';
import { story } from '../../../../test/releases/story';
import { threadTextOf } from './entries';

const lastText = ({ events }: Scenario) => threadTextOf(events.at(-1)).text;

describe("an event's text in the thread", () => {
  it('gives a transition with its reason, then the label, the GPU and the price', () => {
    const drover = new Scenario();
    const uuid = drover.running(7, 12);

    expect(lastText(drover)).toBe(
      `[State change] uuid=${uuid}: params_done → killed (${drover.killOf(uuid).reason}) label="C.7", 1x RTX 5090, $0.500/hr`,
    );
  });

  it('gives a first state no previous one, and a passed benchmark its rate', () => {
    const drover = new Scenario();
    const { uuid } = drover.send('worker.register', { caller: JOIN, label: 'rig' }).reply;
    expect(lastText(drover)).toBe(
      `[State change] uuid=${uuid}: → registered label="rig", GPU unknown, price unknown`,
    );

    drover.send('worker.bench_done', { ...own(uuid), caller: JOIN, rate: 200 / 3 });
    expect(lastText(drover)).toMatch(/: params_done → bench_done .*, 66.667 proofs\/hr$/);
  });

  it('rounds the floor of a lost bid up', () => {
    const drover = new Scenario();
    const uuid = drover.boot(drover.rented(7, { bid: 0.3 }));
    drover.now += 60_000;
    drover.lookUp(7, drover.row(uuid, { ...OUTBID, is_bid: true, dph_base: 0.3, min_bid: 1 / 3 }));

    expect(lastText(drover)).toMatch(/^\[Outbid\] .*the least bid is \$0\.334\)$/);
  });

  it('gives each changed setting before and after', () => {
    const drover = new Scenario();
    drover.configure({ mode: 'auto', max_daily_usd: 20, onstart: 'a\nb' });

    expect(lastText(drover)).toMatch(/^\[Config change\] .* \(by the operator\)$/);
    expect(lastText(drover)).toContain('mode: observe → auto');
    expect(lastText(drover)).toContain('max_daily_usd: null → 20');
    expect(lastText(drover)).toContain(' → "a b"');
  });

  it("gives an operator's message as it was written", () => {
    const drover = new Scenario();
    drover.send('operator.instruct', { text: 'One.\n\n  Two.', key: 'a' });

    expect(threadTextOf(drover.events.at(-1))).toEqual({
      role: 'operator',
      text: 'One.\n\n  Two.',
    });
  });

  it('exists for what the agent should hear of, and not for chatter or an import', () => {
    const told = story().events.flatMap((event) => threadTextOf(event) ?? []);
    const silent = story().events.filter((event) => !threadTextOf(event));

    expect(
      [...new Set(told.flatMap(({ text }) => /^\[(.*?)\]/.exec(text)?.[1] ?? []))].sort(),
    ).toEqual([
      ...['Adopted', 'Alert', 'Alert cleared', 'Approved', 'Attached', 'Ban', 'Ban lifted', 'Bid'],
      ...[
        'Clock',
        'Config change',
        'Confirmed',
        'Destroyed',
        'Frozen',
        'Hold',
        'Outbid',
        'Reinstated',
      ],
      ...[
        'Rejected',
        'Resumed',
        'Roll-out',
        'State change',
        'Strike',
        'Suspended',
        'Thawed',
        'Token',
        'Topped up',
        'Withdrawn',
      ],
    ]);
    expect(silent.map(({ type }) => type)).toEqual(
      expect.arrayContaining(
        ['instance.usage', 'instance.rental_changed', 'instance.imported', 'machine.imported'].map(
          (name) => `drover.${name}`,
        ),
      ),
    );
  });

  it('keeps any label and reason short, on one line, and the label inside its quotes', () => {
    const event = story().events.find(({ type }) => type === 'drover.instance.killed');
    const nasty = fc.constantFrom(
      '"',
      '\\',
      '\n',
      '\0',
      '\x1b',
      '\u2028',
      '\u202e',
      '\ud800',
      '😀',
    );
    const text = fc.string({
      unit: fc.oneof(nasty, fc.constant('a')),
      maxLength: 900,
      size: 'max',
    });

    const property = fc.property(text, text, (label, reason) => {
      const told = threadTextOf({ ...event, data: { ...event.data, label, reason } }).text;

      expect(told).not.toMatch(/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}]/u);
      expect(told.length).toBeLessThan(560);
      expect(told).toMatch(/ label="([^"\\]|\\.)*", 1x RTX 5090, \$0.500\/hr$/);
    });
    fc.assert(property, { seed: 1 });
  });
});
