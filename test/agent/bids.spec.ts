import { MINUTE } from '@drover/fleet';
import { offerNumbered } from '../../apps/agent/src/check/sandbox';
import { RunCommands } from '../../apps/agent/src/loop/commands';
import { summaryOf } from '../../apps/agent/src/loop/summary';
import { OUTBID, rental } from '../../libs/fleet/src/testing/samples';
import { call, inTurn } from '../support/model';
import { AgentSim, BACKLOG, useModel } from './harness';

const used = useModel();

function withFloors(model, settings = {}) {
  const sim = new AgentSim(model, { bids: 'auto', ...settings });
  sim.market = sim.market.map((offer) => ({ ...offer, min_bid: 0.2 }));
  return sim;
}

/** A running bid of $0.21, and a way to list it with another status. */
function runningBid(sim: AgentSim) {
  const { uuid } = sim.must('operator.launch', { offer_id: 30, bid: 0.21, key: 'bid' });
  sim.boot(sim.rent(uuid));
  const { label } = sim.events.find(({ subject }) => subject === uuid).data as { label: string };
  const { rental: facts } = sim.fleet.instances.get(uuid);
  function list(status) {
    sim.now += MINUTE;
    const row = rental(facts.vast_id, { ...facts, label, is_bid: true, dph_base: 0.21, ...status });
    sim.must('market.listing', { started_at: sim.now, rentals: [row] });
  }
  list({});
  return { uuid, list };
}

describe('a plan', () => {
  it.each([
    ['auto', 'Raised the bid for 1 worker (65 proofs/h, $0.34/h) and launched 2 workers (1 bid, '],
    ['approve', 'Asked for approval to raise the bid for 1 worker'],
  ])('is carried out with its bids and raises in %s', async (mode, words) => {
    const sim = withFloors(null, { mode });
    const { uuid, list } = runningBid(sim);
    list({ ...OUTBID, min_bid: 0.25 });
    sim.demand(BACKLOG);
    const reason = 'it is cheaper';
    await new RunCommands(sim, 'run', () => undefined).apply({
      ...{ take_backs: [], stops: [], raises: [{ uuid, bid: 0.26, reason }] },
      launches: [
        { offer_id: 1, bid: 0.21, reason },
        { offer_id: 2, reason },
      ],
    } as never);

    const status = mode === 'auto' ? 'done' : 'pending';
    expect(sim.actions.map((one) => [one.kind, one.bid, one.status])).toEqual([
      ['raise_bid', 0.26, status],
      ['launch', 0.21, status],
      ['launch', undefined, status],
    ]);
    expect(summaryOf({ actions: sim.actions, refusals: [], extras: [] }, '')).toContain(words);
  });

  it.each(['planner', 'model'])('of 100 launches goes through in one run of the %s', async (by) => {
    const caps = { max_dph: 100, max_instances: 100, target_proofs_hr: 9000, min_proofs_hr: 9000 };
    const sim = new AgentSim(by === 'model' ? used.model : null, caps);
    sim.market = Array.from({ length: 120 }, (_, index) => offerNumbered(index + 1));
    sim.demand(50_000);

    expect(await sim.look()).toMatchObject({ decided_by: by, failure: null });
    expect(sim.said).toEqual([expect.stringMatching(/^Launched 100 workers/)]);
  });
});

describe('a model', () => {
  it('is shown what to bid, and bids only when it gives a price', async () => {
    const rent = (offer_id, bid) => call('launch_instance', { offer_id, bid, reason: 'more' });
    const launches = [rent(1, '0.21'), rent(2, 0), rent(3, null), rent(4, 0.1), rent(5, 'low')];
    used.server.script = inTurn(call('list_offers'), launches, 'Done.');
    const sim = withFloors(used.model);
    sim.demand(BACKLOG);
    await sim.look();

    const results = used.server.requests.at(-1).results.join('\n');
    expect(used.server.requests[1].results[0]).toMatch(/^offer 1: .*, or bid \$0\.21$/m);
    expect(sim.launched.map(({ bid }) => bid)).toEqual([0.21, undefined, undefined]);
    expect(results).toMatch(/bid_too_low[^]*Not run: .* at bid/);
  });

  it('is shown no field for a bid while bids are off, and rents nothing if it bids anyway', async () => {
    const sim = new AgentSim(used.model, { bids: 'off' });
    sim.demand(0);
    used.server.script = inTurn(
      call('launch_instance', { offer_id: 1, bid: 0.3, reason: 'more' }),
      'Done.',
    );
    await sim.look();
    expect(sim.actions.map(({ refusal }) => refusal.code)).toEqual(['bids_off']);
    expect(JSON.stringify(used.server.requests[0].body.tools)).not.toMatch(/\bbid\b/);
  });

  it('is not asked why an outbid worker is down, and nor is its machine blamed', async () => {
    const sim = withFloors(used.model);
    const { uuid, list } = runningBid(sim);
    sim.logs.set(uuid, [{ src: 'setup', text: 'prover exited with status 137', ts: sim.now }]);
    list(OUTBID);

    const finding = await sim.agent.diagnoser.diagnose(uuid, new AbortController().signal);
    expect(finding).toMatchObject({ cause: 'healthy', advice: expect.stringContaining('outbid') });
    expect([used.server.requests, sim.fleet.notes.size]).toEqual([[], 0]);
  });

  it('is not woken by a lost bid that calls for no change, and sees it when it next runs', async () => {
    const sim = withFloors(used.model, { mode: 'observe' });
    const { uuid, list } = runningBid(sim);
    await sim.look();
    used.server.requests = [];

    for (const status of [OUTBID, {}, OUTBID]) {
      list(status);
      await sim.look();
    }
    expect(used.server.requests).toEqual([]);

    sim.instruct('How is the fleet?');
    await sim.look();
    const { prompt } = used.server.requests[0];
    expect(prompt).toMatch(/\[Outbid\][^]*\[Resumed\][^]*\[Outbid\]/);
    expect(prompt).toMatch(new RegExp(`^${uuid} running .*bid \\$0\\.21, outbid`, 'm'));
  });
});
