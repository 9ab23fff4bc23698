import { agent } from '@drover/agent';
import { SUBJECTS } from '@drover/bus';
import { SetupError } from '@drover/config';
import { tokensIn } from '../../apps/agent/src/prompt/tokens';
import { eventually } from '../support/eventually';
import { call, followsPlan, neverAnswers } from '../support/model';
import { JOIN, startLive } from './live';

let live: Awaited<ReturnType<typeof startLive>>;
let replica;

beforeAll(async () => {
  live = await startLive();
  replica = live.replicas.agent;
});
beforeEach(() => void Object.assign(live.model, { script: followsPlan, requests: [] }));
afterAll(() => live.stop());

const expectShown = (text) =>
  eventually(() => expect(live.model.requests.map(({ prompt }) => prompt).join()).toContain(text));

async function restart(meanwhile = async () => undefined) {
  await replica.stop();
  await meanwhile();
  replica = await live.run(agent);
  await replica.active;
}

describe('the agent on NATS', () => {
  it('shows the model a transition, and a change in demand', async () => {
    const uuid = await live.boot('first');
    await expectShown(`uuid=${uuid}: bench_done → running`);
    await live.push(77);
    await expectShown('77 pending');
  });

  it('answers a message once across a restart, and repeats no action', async () => {
    let machine_id = 40;
    live.model.script = (request) => {
      if (!request.prompt.includes('to answer now')) return 'All is well.';
      return request.step === 0
        ? call('ban_machine', { machine_id: ++machine_id, reason: 'asked' })
        : neverAnswers(request);
    };
    await live.send('operator.configure', { patch: { mode: 'auto' } });
    await live.send('operator.instruct', { text: 'Ban a machine.', key: 'one' });
    await eventually(() => expect(live.model.requests.at(-1).step).toBe(1));
    await restart();

    const [entry] = await eventually(async () => {
      const said = await live.said();
      expect(said).toHaveLength(1);
      return said;
    });
    expect(entry.text).toMatch(/^Banned machine 41: .*interrupted/);
    expect((await live.bus.runs.last(SUBJECTS.run(entry.run_id))).value.action_ids).toEqual([1]);
    await live.boot('second');
    await expectShown('[You] Banned machine 41');
    expect([machine_id, (await live.said()).length]).toEqual([41, 1]);
  });

  it('diagnoses a death that it missed, and any instance on request', async () => {
    const uuid = await live.boot('doomed');
    await restart(async () => {
      const host = { prover_exit_code: 137, mem_used_bytes: 230 * 2 ** 30 };
      const time = new Date().toISOString();
      await live.bus.telemetry.append(SUBJECTS.telemetry(uuid), { time, prover_up: false, host });
      await live.bus.logs.append(SUBJECTS.instanceLogs(uuid), [
        { src: 'setup', text: 'prover exited with status 137; giving up', ts: 0 },
      ]);
      await live.send('worker.heartbeat', {
        caller: JOIN,
        uuid,
        vitals: { prover_up: false, gave_up: true },
      });
    });

    const evidence = [
      'setup: prover exited with status 137; giving up',
      'heartbeat: the prover got signal 9',
      'heartbeat: memory in use reached 230 GiB',
    ];
    const found = { finding: { cause: 'memory_watchdog', evidence } };
    await eventually(async () =>
      expect((await live.bus.log.read({ uuid })).at(-1).data).toMatchObject(found),
    );
    expect(await live.bus.queries.ask('agent.diagnose', { uuid })).toMatchObject(found);
    expect(await live.bus.queries.ask('agent.diagnose', { uuid: 'no such.*' })).toEqual({
      finding: null,
    });
  });

  it('makes at most 40 calls for 1,000 transitions, one at a time and within its budget', async () => {
    let [open, mostOpen] = [0, 0];
    live.model.script = async (request) => {
      mostOpen = Math.max(mostOpen, ++open);
      await live.register(`meanwhile-${Math.min(2, live.model.requests.length)}`);
      open--;
      return followsPlan(request);
    };
    for (let worker = 1; worker < 250; worker++) await live.boot(`burst-${worker}`);
    const last = await live.boot('burst-250');
    await expectShown(`uuid=${last}: bench_done → running`);

    const { requests } = live.model;
    expect(requests.length).toBeLessThanOrEqual(40);
    expect(Math.max(...requests.map(({ body }) => tokensIn(body)))).toBeLessThanOrEqual(24_000);
    expect(mostOpen).toBe(1);
  });

  it('does not start with a model and no server for it', async () => {
    await expect(live.run(agent, { OPENAI_BASE_URL: '' })).rejects.toThrow(SetupError);
  });
});
