import { loadModel } from '@drover/agent';
import { parseConfig } from '@drover/config';
import { rfc3339, SECOND, type SettingsPatch } from '@drover/fleet';
import { bootWorker } from '@drover/simulator';
import { MemoryStore, offerNumbered, RATE, Sandbox } from '../../apps/agent/src/check/sandbox';
import { Agent } from '../../apps/agent/src/loop/agent';
import { Inbox } from '../../apps/agent/src/loop/inbox';
import type { Model } from '../../apps/agent/src/model/model';
import { threadTextOf } from '../../apps/notifier/src/thread/entries';
import { followsPlan, startModel, type ScriptedModel } from '../support/model';

export const MORNING = Date.parse('2026-03-02T06:00:00Z');
export const BACKLOG = 2000;

export const modelAt = (server: ScriptedModel, env = {}) =>
  loadModel(parseConfig({ ...server.env, ...env }));

/** A scripted server for one spec file, with a clean slate in each test. */
export function useModel() {
  const used = {} as { server: ScriptedModel; model: Model };
  beforeAll(async () => {
    used.server = await startModel();
    used.model = await modelAt(used.server);
  });
  beforeEach(() => void Object.assign(used.server, { script: followsPlan, requests: [] }));
  afterAll(() => used.server.stop());
  return used;
}

/** The real agent, rules and thread in virtual time: everything but NATS and the timers. */
export class AgentSim extends Sandbox {
  readonly store = new MemoryStore();
  readonly thread = [];
  agent: Agent;
  private inbox = new Inbox();
  private told = { events: 0, said: 0, readings: 0 };

  constructor(
    private readonly model: Model | null,
    settings: SettingsPatch = {},
  ) {
    super(MORNING, bootWorker, settings);
    this.restart();
  }

  get said(): string[] {
    return [...this.store.said.values()];
  }

  get alerts(): string[] {
    return this.events.flatMap(({ type, data }) =>
      type === 'drover.alert.raised' ? data.message : [],
    );
  }

  get actions() {
    return this.fleet.actions;
  }

  get launched() {
    return this.actions.filter(({ kind, status }) => kind === 'launch' && status === 'done');
  }

  restart(): void {
    this.agent = new Agent(this, this.store, this.model);
  }

  look(signal = new AbortController().signal) {
    this.deliver();
    return this.agent.look(this.inbox.take(), signal);
  }

  /** Time passes with a steady queue, and a look at each reading. */
  async pass(span: number, pending: number, every = 30 * SECOND): Promise<void> {
    for (const end = this.now + span; this.now < end;) {
      this.now += every;
      this.demand(pending);
      await this.look();
    }
  }

  private deliver(): void {
    const { events, said, readings, told } = this;
    const own = said
      .slice(told.said)
      .map((text) => ({ time: rfc3339(this.now), role: 'agent', text }));
    const notified = events.slice(told.events).flatMap((event) => {
      const { time, type, subject, data } = event;
      const text = threadTextOf(event);
      return text ? { time, ...text, event: { type, subject, actor: data.actor } } : [];
    });
    const entries = [...own, ...notified].map((value) => ({ seq: this.thread.push(value), value }));
    this.inbox.addEntries(entries);
    for (const reading of readings.slice(told.readings)) this.inbox.addReading(reading);
    this.told = { events: events.length, said: said.length, readings: readings.length };
  }
}

/** So many running workers, all news to the agent, and work for as many again. */
export function fleetOf(count: number, model: Model): AgentSim {
  const limits = { max_dph: 5000, max_instances: 5000, target_proofs_hr: 2 * count * RATE };
  const sim = new AgentSim(model, limits);
  sim.market = Array.from({ length: count + 10 }, (_, index) => offerNumbered(index + 1));
  sim.running(count);
  sim.demand(count * 1000);
  return sim;
}
