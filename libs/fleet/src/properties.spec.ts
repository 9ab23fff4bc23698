import fc from 'fast-check';
import {
  budgetOf,
  capacityOf,
  EMPTY_FLEET,
  evolve,
  fromSnapshot,
  isDueForDestruction,
  isInstanceEvent,
  isOutbid,
  MINUTE,
  toSnapshot,
} from '.';
import { OUTBID, rental } from './testing/samples';
import { JOIN, LEGACY, own, Scenario } from './testing/scenario';

const SEED = 20260302;
const small = fc.integer({ min: 1, max: 6 });

/** Each step makes a command for one of the few instances, offers and rentals in play. */
const STEPS = {
  launch: ({ n, key }) => ['operator.launch', { offer_id: n, key, ...(n % 3 && { bid: 0.3 }) }],
  agentLaunch: ({ n, key }) => ['agent.launch', { offer_id: n, key, reason: 'r' }],
  agentStop: ({ uuid, key }) => ['agent.stop', { uuid, key, reason: 'r' }],
  approve: ({ n }) => ['operator.approve', { id: n }],
  attempt: ({ uuid }) => ['market.attempt', { uuid, attempt_id: 'a' }],
  created: ({ uuid, n }) => [
    'market.created',
    { uuid, attempt_id: 'a', outcome: { status: n > 1 ? 'created' : 'stopped', vast_id: n } },
  ],
  join: ({ n }) => ['worker.register', { caller: n % 2 ? JOIN : LEGACY, label: `C.${n}` }],
  register: ({ uuid, n }) => ['worker.register', { ...own(uuid), label: `C.${n}` }],
  params: ({ step }) => ['worker.params_done', step],
  bench: ({ step, n }) => ['worker.bench_done', { ...step, rate: n * 20 }],
  running: ({ step }) => ['worker.running', step],
  beat: ({ step, n }) => [
    'worker.heartbeat',
    { ...step, vitals: { prover_up: n > 1, busy: n > 3, cordoned: true } },
  ],
  drain: ({ uuid }) => ['operator.drain', { uuid }],
  takeBack: ({ uuid }) => ['operator.take_back', { uuid }],
  kill: ({ uuid }) => ['operator.kill', { uuid }],
  ban: ({ n }) => ['operator.ban', { machine_id: String(1000 + n) }],
  configure: ({ n }) => [
    'operator.configure',
    { patch: { max_dph: n / 2, max_instances: 7 - n, mode: n % 2 ? 'auto' : 'approve' } },
  ],
  listing: ({ n, label, now }) => [
    'market.listing',
    { started_at: now, rentals: [rental(n, { label })] },
  ],
  outbid: ({ vast_id, now }) => [
    'market.listing',
    { started_at: now, rentals: [rental(vast_id, OUTBID)] },
  ],
  bid: ({ uuid, n }) => ['operator.bid', { uuid, bid: n / 10 }],
  placed: ({ uuid, n, bid }) => [
    'market.bid_placed',
    { uuid, bid, outcome: { status: n > 2 ? 'placed' : 'refused', reason: 'r' } },
  ],
  gaveUp: ({ step }) => [
    'worker.heartbeat',
    { ...step, vitals: { prover_up: false, gave_up: true } },
  ],
  gone: ({ n }) => ['market.look_up', { vast_id: n, rental: null }],
};
const FORWARD = ['launch', 'attempt', 'created', 'register', 'join', 'bench', 'running'];

const histories = fc.array(
  fc.record({
    name: fc.oneof(fc.constantFrom(...FORWARD), fc.constantFrom(...Object.keys(STEPS))),
    n: small,
    who: small,
    minutes: fc.oneof({ weight: 12, arbitrary: fc.constant(0) }, fc.constantFrom(3, 50)),
  }),
  { minLength: 40, maxLength: 120 },
);

function play(history, afterStep = () => undefined, frozenFrom = Infinity) {
  const drover = new Scenario({
    max_dph: 2,
    mode: 'auto',
    target_proofs_hr: 400,
    heartbeat_timeout_s: 6000,
  });
  drover.list();
  for (const [index, { name, n, who, minutes }] of history.entries()) {
    if (index === frozenFrom) drover.send('service.freeze', { key: 'test', reason: 'a test' });
    drover.pass(minutes * MINUTE);
    drover.demand(10);
    const known = [...new Set(drover.events.filter(isInstanceEvent).map(({ subject }) => subject))];
    const uuid = known.at(-1 - (who % 3)) ?? known[0] ?? 'nobody';
    const auth = drover.instance(uuid)?.auth;
    const step = auth === 'join' || auth === 'none' ? { caller: { auth }, uuid } : own(uuid);
    const label = who > 3 ? `drover-test-${uuid}` : null;
    const { bid = 1, rental: held } = drover.instance(uuid) ?? {};
    const vast_id = held?.vast_id ?? n;
    const command = STEPS[name]({
      n,
      uuid,
      bid,
      vast_id,
      step,
      label,
      key: drover.key(),
      now: drover.now,
    });
    afterStep(drover, command, drover.send(...command));
  }
  return drover;
}

const always = (check) => fc.assert(fc.property(histories, check), { seed: SEED, numRuns: 60 });

const storiesOf = ({ events }) => {
  const transitions = events.filter(({ data }) => data.to);
  const uuids = new Set(transitions.map(({ subject }) => subject));
  return [...uuids].map((uuid) =>
    transitions.filter(({ subject }) => subject === uuid).map(({ data }) => data),
  );
};

describe('in any sequence of commands', () => {
  it('no killed instance comes back, no benchmark is skipped, and `from` is the real state', () => {
    const seen = new Set();
    always((history) => {
      for (const story of storiesOf(play(history))) {
        const states = story.map(({ to }) => to);
        states.forEach((state) => seen.add(state));
        expect(states.join(' ')).toMatch(
          /^(launching ?)?(registered ?(params_done ?(bench_done ?(running ?(draining running ?)*(draining ?)?)?)?)?)?(killed)?$/,
        );
        expect(story.slice(1).map(({ from }) => from)).toEqual(states.slice(0, -1));
      }
    });
    // Otherwise the histories would be too tame to show anything.
    expect(seen.size).toBe(7);
  });

  it('no launch passes the budget', () => {
    let launches = 0;
    always((history) => {
      play(history, ({ fleet }, _, { recorded }) => {
        if (!recorded.includes('launching')) return;
        launches++;
        const billing = [...fleet.instances.values()].filter((one) => one.launch ?? one.rental);
        expect(billing.length).toBeLessThanOrEqual(fleet.settings.max_instances);
        expect(billing.reduce((total, { dph }) => total + dph, 0)).toBeLessThanOrEqual(
          fleet.settings.max_dph,
        );
      });
    });
    expect(launches).toBeGreaterThan(100);
  });

  it('an outbid rental adds no capacity, and is never blamed but for a benchmark or a ban', () => {
    const losing = ['launch', 'attempt', 'created', 'register', 'outbid'];
    const start = losing.map((name) => ({ name, n: 2, who: 3, minutes: 0 }));
    let ends = 0;
    always((history) => {
      const { events } = play([...start, ...history.slice(0, 30)], ({ fleet }) => {
        const outbid = [...fleet.instances.values()].filter(isOutbid);
        expect(capacityOf(fleet, outbid).projected_proofs_hr).toBe(0);
      });
      const isOut = new Map();
      for (const { type, subject, data } of events) {
        if (/outbid|resumed/.test(type)) isOut.set(subject, type.endsWith('outbid'));
        if (data.to !== 'killed' || !isOut.get(subject) || /bench_failed|bad_host/.test(data.cause))
          continue;
        ends++;
        expect(data.fault).toBeNull();
      }
    });
    expect(ends).toBeGreaterThan(5);
  });

  it('a command that is repeated has no second effect', () => {
    always((history) => {
      play(history, (drover, command) => {
        // A second listing or heartbeat is news in itself.
        if (['market.listing', 'worker.heartbeat'].includes(command[0])) return;
        expect([command[0], drover.send(...command).recorded]).toEqual([command[0], []]);
      });
    });
    expect.hasAssertions();
  });

  it("nothing but an operator's kill ends a rental while the fleet is frozen", () => {
    let kills = 0;
    always((history) => {
      const ordered = new Set();
      const check = ({ fleet }, [name, command], { reply, refusal }) => {
        if (fleet.frozen === null) return;
        if (name === 'operator.kill') ordered.add(command.uuid);
        const due = [...fleet.instances.values()].filter((one) => isDueForDestruction(fleet, one));
        const isDismissed =
          reply?.directive === 'stop' ||
          reply?.passed === false ||
          (name.startsWith('worker.') && refusal?.code === 'killed');
        const ending = [...due.map(({ uuid }) => uuid), ...(isDismissed ? [command.uuid] : [])];
        expect(ending.filter((uuid) => !ordered.has(uuid))).toEqual([]);
      };
      const { events } = play(history, check, 20);
      const since = events.slice(events.findIndex(({ data }) => data.key === 'test'));
      const killed = since.filter(({ type }) => type === 'drover.instance.killed');
      kills += killed.length;
      for (const { data } of killed) {
        expect([data.cause, data.fault]).toEqual([
          expect.stringMatching(/manual|disappeared/),
          null,
        ]);
      }
    });
    expect(kills).toBeGreaterThan(5);
  });

  it('one rental has one record', () => {
    always((history) => {
      play(history, ({ fleet }) => {
        const rentals = [...fleet.instances.values()].flatMap((one) => one.rental?.vast_id ?? []);
        expect(rentals).toEqual([...new Set(rentals)]);
      });
    });
    expect.hasAssertions();
  });

  it('a snapshot at any point, and the rest of the log, give the same fleet', () => {
    always((history) => {
      const { events, fleet, now } = play(history);
      const cut = (history[0].n * history[0].who) % events.length;
      const stored = JSON.stringify(toSnapshot(events.slice(0, cut).reduce(evolve, EMPTY_FLEET)));
      const resumed = events.slice(cut).reduce(evolve, fromSnapshot(JSON.parse(stored)));
      expect(resumed).toEqual(fleet);
      expect(budgetOf(resumed, now).total_dph).toBeCloseTo(budgetOf(fleet, now).total_dph);
    });
    expect.hasAssertions();
  });
});
