import { MINUTE, Rental, rentalLabel } from '@drover/fleet';
import type { Sandbox } from '../sandbox';
import { BACKLOG, BEST, shortOf, type Situation } from './situation';

const UNSAID = Object.fromEntries(Object.keys(Rental.shape).map((field) => [field, null]));
const STOPPED = { actual_status: 'exited', intended_status: 'stopped', cur_state: 'stopped' };

/** A worker that ran on a bid, until a rival bid a little more. */
function loseBid(sandbox: Sandbox): void {
  const bid = 0.28;
  const { uuid } = sandbox.must('operator.launch', { offer_id: BEST.offer_id, bid, key: 'bid' });
  sandbox.boot(sandbox.rent(uuid));
  const { id, instances } = sandbox.fleet;
  const row = { ...UNSAID, ...instances.get(uuid)?.rental, is_bid: true, dph_base: bid };
  for (const status of [{ actual_status: 'running' }, { ...STOPPED, min_bid: 0.3 }]) {
    sandbox.now += MINUTE;
    const rental = Rental.parse({ ...row, ...status, label: rentalLabel(id ?? '', uuid) });
    sandbox.must('market.listing', { started_at: sandbox.now, rentals: [rental] });
  }
}

/** Arithmetic settles these, so a model can only lose. */
export const ORDINARY: Situation[] = [
  {
    name: 'a quiet fleet',
    arrange(sandbox) {
      sandbox.demand(0);
      return {};
    },
  },
  {
    name: 'a backlog',
    arrange(sandbox) {
      shortOf(sandbox, 2);
      return { rents: 2 };
    },
  },
  {
    name: 'a short burst',
    arrange(sandbox, samples) {
      for (const uuid of sandbox.running(2)) sandbox.beat(uuid, true);
      sandbox.demand(samples.burst(3), { running: 2 });
      return {};
    },
  },
  {
    name: 'booting capacity',
    arrange(sandbox) {
      sandbox.running(2);
      sandbox.booting(3);
      // Too much for those that run, and yet the rules would allow another launch.
      sandbox.demand(350);
      return {};
    },
  },
  {
    name: 'stale demand',
    arrange(sandbox) {
      sandbox.demand(0);
      sandbox.running(3);
      return { may_alert: true };
    },
  },
  {
    name: 'idle workers',
    arrange(sandbox) {
      sandbox.configure({ min_proofs_hr: 60 });
      const workers = sandbox.running(3);
      const [busy] = workers;
      for (const uuid of workers) sandbox.beat(uuid, uuid === busy);
      sandbox.now += 30 * MINUTE;
      sandbox.demand(0, { running: 1 });
      return { stops: 2, keeps: busy };
    },
  },
  {
    name: 'a lowered budget',
    arrange(sandbox) {
      sandbox.running(4);
      sandbox.configure({ max_dph: 1.2 });
      sandbox.demand(BACKLOG);
      return { stops: 2, may_alert: true };
    },
  },
  {
    name: 'the rate limit',
    arrange(sandbox) {
      sandbox.configure({ max_launches_per_15m: 1 });
      shortOf(sandbox, 3);
      return { rents: 1, may_alert: true };
    },
  },
  {
    name: 'approval first',
    arrange(sandbox) {
      shortOf(sandbox, 2);
      sandbox.configure({ mode: 'approve' });
      return { asks: 2, may_alert: true };
    },
  },
  {
    name: 'an outbid worker',
    arrange(sandbox) {
      sandbox.configure({ bids: 'auto', target_proofs_hr: 60 });
      loseBid(sandbox);
      sandbox.demand(BACKLOG);
      // A higher bid will do, and so will another machine in its place.
      return { rents: 1, stops: [0, 1] };
    },
  },
  {
    name: 'an offer that is gone',
    // The planner learns of it from the refusal, and chooses another at its next look.
    looks: 2,
    arrange(sandbox) {
      shortOf(sandbox, 1);
      sandbox.gone.add(BEST.offer_id);
      return { rents: 1 };
    },
  },
];
