import { SUBJECTS } from '@drover/bus';
import { SERVICE_NAMES } from '@drover/runtime';
import { connect } from 'nats';
import { threadTextOf } from '../../../apps/notifier/src/thread/entries';
import { connectionOptions } from '../../../libs/bus/src/connection';
import { runDrover } from '../../support/drover';
import { eventually } from '../../support/eventually';
import { query } from '../../support/postgres';
import { describeWith } from '../../support/programs';
import { startCluster } from '../../support/production/cluster';
import { startLoad } from '../../support/production/load';

const POLL = { intervalMs: 200 };
const HALF = ['controller', 'notifier', 'demand', 'gateway'];

jest.setTimeout(240_000);

// The tests are one story, in order: the faults come first, and then what must have held.
describeWith(
  'docker-compose',
  'nats-server',
  'postgres',
  'psql',
)('a cluster under load', () => {
  const cleanups = [];
  const timings = [];
  let cluster, load;

  beforeAll(async () => {
    cluster = await startCluster((cleanup) => cleanups.unshift(cleanup));
    load = await startLoad(cluster);
    cleanups.unshift(load.stopCurio);
  });
  afterAll(async () => {
    void load?.stop().catch(() => undefined);
    for (const cleanup of cleanups) await cleanup();
    process.stderr.write(`Seconds until work went on:\n${timings.sort().join('\n')}\n`);
  });

  async function timed(what, recovery) {
    const began = performance.now();
    await recovery;
    timings.push(`  ${what}: ${((performance.now() - began) / 1000).toFixed(1)}`);
  }

  const pairOf = (name) => eventually(() => expectSettledPair(name), POLL);

  async function expectSettledPair(name) {
    const [one, other] = cluster.replicas.filter((replica) => replica.name === name);
    const active = [await one.isActive(), await other.isActive()];
    expect(active.filter(Boolean)).toHaveLength(name === 'gateway' ? 2 : 1);
    const [leader, standby] = active[0] ? [one, other] : [other, one];
    return { name, leader, standby };
  }

  /** Strikes while a rental has been made and the provisioner has yet to hear of it. */
  async function inMidCreate(strike) {
    const { market } = cluster;
    const rentals = market.rentals.length;
    market.faults.next('create', 'hang', { applied: true });
    const rented = eventually(() => expect(market.rentals.length).toBeGreaterThan(rentals));
    await Promise.all([load.launch(), rented.then(strike)]);
  }

  it.each([
    ['killed or paused', (name) => (HALF.includes(name) ? 'KILL' : 'STOP')],
    ['paused or killed', (name) => (HALF.includes(name) ? 'STOP' : 'KILL')],
    ['told to stop', () => 'TERM'],
  ])('goes on when the active replicas are %s', async (title, signalFor) => {
    const pairs = await Promise.all(SERVICE_NAMES.map(pairOf));
    const starts = ({ name, log }) => log().split(`The ${name} has started.`).length;
    const takeovers = () =>
      pairs
        .filter(({ name }) => name !== 'gateway')
        .map(({ name, standby }) => {
          const before = starts(standby);
          const started = eventually(() => expect(starts(standby)).toBeGreaterThan(before), POLL);
          return timed(`${name}, SIG${signalFor(name)}`, started);
        });
    async function strike() {
      const waiting = takeovers();
      for (const { name, leader } of pairs) leader.signal(signalFor(name));
      await Promise.all([...waiting, timed(`workers, replicas ${title}`, load.progress())]);
    }

    await load.progress();
    await (signalFor('provisioner') === 'TERM' ? strike() : inMidCreate(strike));
    await load.launch();

    for (const { name, leader } of pairs) if (signalFor(name) === 'STOP') leader.signal('CONT');
    const restarted = pairs.filter(({ name }) => signalFor(name) !== 'STOP');
    await eventually(() =>
      expect(restarted.filter(({ leader }) => leader.isRunning())).toEqual([]),
    );
    await Promise.all(restarted.map(({ leader }) => leader.up()));
    await load.progress();
    expect(cluster.replicas.filter((replica) => !replica.isRunning())).toEqual([]);
  });

  async function serverThatLeadsTheLog() {
    const connection = await connect(connectionOptions(cluster.nats.urlOf('admin'), 'test'));
    try {
      const { streams } = await connection.jetstreamManager();
      const { leader, replicas } = (await streams.info('FLEET')).cluster;
      expect(replicas.map(({ current }) => current)).toEqual([true, true]);
      return cluster.nats.servers.find(({ name }) => name === leader);
    } finally {
      await connection.close();
    }
  }

  it.each(['KILL', 'STOP'])(
    'goes on after SIG%s to the server that leads the log',
    async (signal) => {
      const server = await eventually(serverThatLeadsTheLog, POLL);

      await load.progress();
      if (signal === 'KILL') await server.kill();
      else server.signal(signal);
      await Promise.all([
        timed(`workers, NATS leader SIG${signal}`, load.progress()),
        load.launch(),
      ]);

      if (signal === 'KILL') server.start();
      else server.signal('CONT');
      await cluster.nats.healthy();
      await expect(load.progress()).resolves.toBeUndefined();
    },
  );

  it('goes on once NATS is back from losing every server', async () => {
    const { nats } = cluster;

    await load.progress();
    await nats.stop();
    for (const server of nats.servers) server.start();

    await timed('workers, all of NATS restarted', load.progress());
    await expect(load.launch()).resolves.toBeUndefined();
  });

  it('goes on while PostgreSQL is paused, and while it is dead', async () => {
    const { postgres } = cluster;

    await load.progress();
    const resume = await postgres.pause();
    await load.progress().finally(resume);
    await postgres.kill();
    await load.progress();
    await postgres.restart();

    expect(await load.operator('GET /api/fleet')).toHaveProperty('instances');
  });

  describe('afterwards', () => {
    let events;
    const rentedLaunches = () =>
      cluster.market.rentals.map(({ order }) =>
        load.launched.find((uuid) => order.label.includes(uuid)),
      );

    async function windDown() {
      const { market, replicas, bus } = cluster;
      await load.stop();
      await eventually(async () => {
        const { instances } = await load.operator('GET /api/fleet');
        const running = instances.filter(({ state }) => state === 'running');
        expect(running.map(({ uuid }) => uuid)).toEqual(expect.arrayContaining(rentedLaunches()));
      }, POLL);
      await eventually(() => expect(load.curio.tasks.size).toBe(0));
      await load.operator('POST /api/kill-all', {});
      await eventually(() => expect(market.live(Date.now())).toEqual([]));
      expect(replicas.filter((replica) => !replica.isRunning()).map(({ log }) => log())).toEqual(
        [],
      );

      // With no controller, the log stands still.
      await Promise.all(
        replicas.filter(({ name }) => name === 'controller').map((one) => one.stop()),
      );
      events = await eventually(() => bus.log.read());
    }
    beforeAll(windDown);

    it('holds each acknowledged transition once, in an unbroken chain', () => {
      const transitions = events.filter(({ type, data }) => type === `drover.instance.${data.to}`);
      const recorded = transitions.map(({ subject, data }) => `${subject} ${data.to}`);
      const states = new Map();

      expect(load.acknowledged.filter((step) => !recorded.includes(step))).toEqual([]);
      expect(recorded).toEqual([...new Set(recorded)]);
      for (const { subject, data } of transitions) {
        expect(data.from).toBe(states.get(subject) ?? null);
        states.set(subject, data.to);
      }
      expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
      expect(events.filter(({ type }) => type === 'drover.fleet.frozen')).toEqual([]);
    });

    it('has made no instance that no worker was told of', () => {
      const told = new Set(load.acknowledged.map((step) => step.split(' ')[0]));
      const transitions = events.filter(({ type, data }) => type === `drover.instance.${data.to}`);

      expect(transitions.filter(({ subject }) => !told.has(subject))).toEqual([]);
    });

    it('has launched only what was asked for, once', () => {
      const launches = events.filter(({ type }) => type === 'drover.instance.launching');

      expect(launches.map(({ subject }) => subject).sort()).toEqual(load.launched.toSorted());
    });

    // A launch whose provisioner died between its attempt and its call is never rented at all.
    it('has rented no launch twice, and nothing else', () => {
      const launches = rentedLaunches();

      expect(launches.length).toBeGreaterThanOrEqual(2);
      expect(launches).toEqual([...new Set(launches)]);
      expect(launches).not.toContain(undefined);
    });

    it('has given Curio the right proof of each task, and blamed no worker', () => {
      const { posted, ...counts } = load.curio.counts;
      expect(counts).toEqual({ accepted: posted, refused: 0, given_up: 0 });
      expect(events.map(({ type }) => type)).not.toContain('drover.instance.suspended');
    });

    it('has told the thread of each event once, in order', async () => {
      const expected = events.flatMap((event) =>
        threadTextOf(event) ? [[event.seq, threadTextOf(event).text]] : [],
      );

      await eventually(async () => {
        const entries = await cluster.bus.thread.read({ filter: SUBJECTS.thread('notifier') });
        expect(entries.map(({ value }) => [value.event.seq, value.text])).toEqual(expected);
      }, POLL);
    });

    it('has a read model that equals a rebuild', async () => {
      const { postgres, nats } = cluster;
      const fresh = await postgres.createDatabase();
      const env = { DROVER_NATS_URL: nats.urlOf('admin'), DROVER_DATABASE_URL: fresh };
      expect(await runDrover(['rebuild'], env)).toMatchObject({ code: 0 });
      const rebuilt = await contentsOf(fresh);

      expect(rebuilt.drover_instances.length).toBeGreaterThan(load.launched.length);
      await eventually(async () => expect(await contentsOf(postgres.url)).toEqual(rebuilt), POLL);
    });

    it('has kept every service within its rights', () => {
      // The right to reply ends with the connection, which a paused replica has lost when it wakes.
      const isLateReply = (refusal) =>
        /^(controller|provisioner|dispatcher|agent) _INBOX\./.test(refusal);

      expect(cluster.nats.violations().filter((refusal) => !isLateReply(refusal))).toEqual([]);
    });
  });
});

async function contentsOf(url) {
  const tables = await query(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
  const contents = {};
  for (const { tablename } of tables) {
    contents[tablename] = await query(url, `SELECT * FROM ${tablename} ORDER BY 1`);
  }
  return contents;
}
