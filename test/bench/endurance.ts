// Everything at once: the planner rents, bids and is billed, while Curio's jobs are dispatched
// and operators watch. Nothing that Drover holds should grow with the time that it has run.
import { pause } from '@drover/bus';
import { DEMO_SETTINGS, startSimulation } from '@drover/simulator';
import assert from 'node:assert';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { byQuarter, heading, optionsOf, report, rounded } from './support/figures';
import { benchmark, withBus, withNewDrover } from './support/harness';

const { minutes } = optionsOf({ minutes: 60 });
const SAMPLE_EVERY_MS = 5000;
const VIEWS = ['overview', 'fleet', 'dashboard', 'costs', 'jobs', 'agent/thread'];
const STREAMS = ['thread', 'runs', 'demand', 'market', 'checkpoints', 'leases'];
const AT_WORK = ['launching', 'running', 'results', 'outbid', 'charged', 'destroyed'];

const total = (values) => values.reduce((sum, value) => sum + value, 0);

/** The spool's files have no names, so only the process shows them. */
const spoolFiles = (pid) =>
  execFileSync('find', [
    `/proc/${pid}/fd`,
    '-ignore_readdir_race',
    '-lname',
    '*/spool/*',
    '-printf',
    '.',
  ]).length;

async function sample({ pid, usage }, bus, curio) {
  const stateOf = (streams) => Promise.all(streams.map(async (one) => (await one.info()).state));
  const [ofRentals, ofServices] = await Promise.all([
    stateOf([bus.log.stream, bus.logs, bus.telemetry]),
    stateOf(STREAMS.map((name) => bus[name])),
  ]);
  const subjects = (states) => total(states.map(({ num_subjects = 0 }) => num_subjects));
  const [{ node, nats }, spooled] = [usage(), spoolFiles(pid)];
  return {
    'memory in MB': node.mb,
    "nats-server's memory in MB": nats.mb,
    "nats-server's open files": nats.files,
    consumers: total([...ofRentals, ...ofServices].map((state) => state.consumer_count)),
    'subjects of FLEET, LOGS and TELEMETRY': subjects(ofRentals),
    'other subjects': subjects(ofServices),
    'open files, but for the spool': node.files - spooled,
    'files in the spool': spooled,
    "those beyond Curio's open calls": Math.max(0, spooled - curio.open),
  };
}

/** An operator's page, which opens the event stream, asks for its views and is closed again. */
async function look({ env, operator }) {
  const headers = { authorization: `Bearer ${env.DROVER_ADMIN_TOKEN}` };
  const stream = await fetch(`${env.DROVER_URL}/api/events/stream`, { headers });
  for (const view of VIEWS) await operator(`/api/${view}`);
  await pause(SAMPLE_EVERY_MS);
  await stream.body.cancel();
}

async function drover(up, bus) {
  await up.operator('/api/agent/config', DEMO_SETTINGS);
  const dispatcher = { path: join(up.env.DROVER_DATA_DIR, 'proofs.sock') };
  const { curio, stop } = startSimulation({ market: up.market, dispatcher });
  const samples = [];
  for (const end = performance.now() + minutes * 60_000; performance.now() < end;) {
    await look(up);
    samples.push(await sample(up, bus, curio));
  }
  await stop();

  for (const name of Object.keys(samples[0])) {
    const values = samples.map((one) => one[name]);
    const quarters = byQuarter(values);
    report(name, quarters[3], '', {
      note: `medians by quarter ${quarters.map(rounded).join(', ')}; at most ${rounded(Math.max(...values))}`,
    });
  }
  report('proofs accepted', curio.counts.accepted, '', {
    note: `of ${curio.counts.posted} posted`,
  });
  const events = await bus.log.stream.read();
  for (const kind of AT_WORK) {
    const count = events.filter(({ value }) => value.type === `drover.instance.${kind}`).length;
    report(`events: ${kind}`, count, '');
  }
  assert.equal(curio.counts.refused + curio.counts.given_up, 0, 'Curio lost proofs.');
}

benchmark(async () => {
  heading(`The demo's fleet and queue for ${minutes} minutes`);
  await withNewDrover((up) => withBus(up.natsUrl, (bus) => drover(up, bus)));
});
