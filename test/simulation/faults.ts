import { HOUR, MINUTE, SECOND } from '@drover/fleet';
import { Random, rateLimited, type Operation } from '@drover/simulator';
import { OUTBID } from '../../libs/fleet/src/testing/samples';
import type { Provisioner } from './provisioner';
import type { World } from './world';

/** After these, nobody can tell whether the call had its effect. */
const AMBIGUOUS = ['drop', 'hang', 'bad_gateway', 'server_error', 'garbled', 'empty_reply'];
const TURNED_AWAY = ['rate_limited_text', rateLimited(40), 'bad_key_404', 'session_expired'];
const MISLEADING = {
  search: ['filter_ignored', 'search_quota'],
  quote: ['filter_ignored', 'invalid_args'],
  create: ['stopped_instance', 'offer_taken_400', 'offer_taken_410', 'spend_rate_limit'],
  change_bid: ['unsuccessful', 'invalid_args'],
  list: ['empty_listing', 'partial_listing', 'short_listing', 'endless_listing', 'deprecated'],
  look_up: ['bare_404', 'unsuccessful'],
  destroy: ['ignored_destroy', 'unsuccessful', 'not_found'],
};

/** Bursts of faults, in which anything can fail, and gaps in which Drover must catch up. */
export class Faults {
  /** When the last fault ended, or will. */
  lastEnd = -Infinity;
  private burstEnds = -Infinity;
  private readonly misreported = new Set<number>();

  constructor(private readonly world: World) {}

  get inBurst(): boolean {
    return this.world.now < this.burstEnds;
  }

  /** Bursts come and go until `end`. */
  async injectUntil(end: number): Promise<void> {
    const { clock, random, market } = this.world;
    this.stepClockUntil(end);
    for (;;) {
      await clock.sleep(random.between(10 * MINUTE, 6 * HOUR));
      const span = Math.min(random.between(10 * MINUTE, 6 * HOUR), end - clock.now);
      if (span <= 0) return;
      this.burstEnds = this.extendBy(span);
      Object.assign(market.conditions, {
        listing_lag_ms: random.pick([0, MINUTE, 10 * MINUTE]),
        destroy_lag_ms: random.pick([0, 5 * SECOND, 3 * MINUTE]),
        bids_resume_after_top_up: random.chance(0.5),
        offers_linger: random.chance(0.5),
        denies_unlisted: this.happens('burst that denies young rentals', 0.5),
      });
      while (this.inBurst) {
        this.injectOne();
        await clock.sleep(Math.min(random.exponential(8 * MINUTE), this.burstEnds - clock.now));
      }
      market.faults.liftAll();
      market.conditions.denies_unlisted = false;
      market.conditions.listing_lag_ms = market.conditions.destroy_lag_ms = 0;
    }
  }

  /** Whether a fault of that name happens now. Only in a burst does it ever. */
  happens(fault: string, chance: number): boolean {
    if (!this.inBurst || !this.world.random.chance(chance)) return false;
    this.world.count(`fault: ${fault}`);
    return true;
  }

  /** Asked after each event that the controller stores. */
  crashesController(isLastOfCommand: boolean): boolean {
    const crashes = isLastOfCommand
      ? this.happens('controller crash before its reply', 0.01)
      : this.happens('controller crash between the events of a command', 0.15);
    if (crashes) this.world.controller.crash(this.outage());
    return crashes;
  }

  /** No longer than the client's timeout, which ends a request that has not arrived. */
  async delayRequest(provisioner: Provisioner): Promise<void> {
    const { clock, random } = this.world;
    if (this.happens('slow call', 0.05)) await clock.sleep(random.between(0, 30 * SECOND));
    this.mayCrash(provisioner);
  }

  async delayReply(provisioner: Provisioner): Promise<void> {
    const { clock, random } = this.world;
    if (this.happens('slow call', 0.05)) await clock.sleep(random.between(0, 30 * SECOND));
    if (this.happens('provisioner stall', 0.003)) {
      const span = this.outage();
      this.addRival(span);
      await clock.sleep(span);
    }
    this.mayCrash(provisioner);
  }

  /** Once in its life, a rental may be listed as exited or outbid although it is not. */
  withFalseStatuses(rentals) {
    if (!this.inBurst) return rentals;
    return rentals.map((rental) => {
      if (this.misreported.has(rental.vast_id) || !this.happens('false status', 0.02))
        return rental;
      this.misreported.add(rental.vast_id);
      return { ...rental, ...(rental.is_bid ? OUTBID : { actual_status: 'exited' }) };
    });
  }

  private mayCrash(provisioner: Provisioner): void {
    const { clock, provisioners } = this.world;
    if (!provisioners.has(provisioner) || !this.happens('provisioner crash', 0.003)) return;
    provisioner.die();
    clock.after(this.outage(), () => provisioners.size === 0 && this.world.startProvisioner());
  }

  private addRival(span: number): void {
    const { clock, provisioners } = this.world;
    if (provisioners.size !== 1) return;
    const rival = this.world.startProvisioner();
    this.world.count('fault: two provisioners');
    clock.after(span, () => provisioners.size > 1 && rival.die());
  }

  private injectOne(): void {
    const { world } = this;
    const { random, market, now } = world;
    const operation = random.pick(Object.keys(MISLEADING)) as Operation;
    const times = random.pick([1, 1, 2, 5, 30]);
    const fault = random.pick([...AMBIGUOUS, ...TURNED_AWAY, ...MISLEADING[operation]]);
    const applied = AMBIGUOUS.includes(fault) && random.chance(0.6);
    market.faults.next(operation, fault, { times: operation === 'create' ? 1 : times, applied });
    world.count('fault: bad reply from the marketplace');

    if (this.happens('marketplace outage', 0.02)) {
      const failure = random.pick(['bad_gateway', 'hang', 'bad_key_401']);
      world.clock.after(this.outage(), market.faults.always(random.pick(['any', 'list']), failure));
    }
    if (this.happens('controller outage', 0.02)) world.controller.crash(this.outage());
    if (this.happens('dispatcher outage', 0.02)) world.dispatcher.crash(this.outage());
    if (this.happens('restart of Curio', 0.02)) world.dispatcher.dropCalls();
    if (this.happens('gateway outage', 0.02)) world.gatewayDownUntil = now + this.outage();
    if (this.happens('demand feed outage', 0.02)) world.feedDownUntil = now + this.outage();
    if (this.happens('network partition', 0.02)) world.partitionedUntil = now + this.outage();
    if (this.happens('lagging replica', 0.03))
      [...world.provisioners][0]?.fallBehind(this.outage());
    if (this.happens('lease held twice', 0.03)) this.addRival(this.outage());

    const worker = random.pick([...world.workers.values()]);
    if (worker && this.happens('worker cut off', 0.03)) worker.cutOffUntil = now + this.outage();
    if (worker && this.happens('rental vanishes', 0.01)) market.destroy(now, worker.contract);
    if (this.happens('empty account', 0.008)) {
      market.setCredit(now, random.pick([0, 0.5]));
      world.clock.after(this.outage(), () => market.setCredit(world.now, 10_000));
    }
  }

  /** Between bursts too. Its own random numbers leave a seed's other faults as they are. */
  private stepClockUntil(end: number): void {
    const { world } = this;
    const random = new Random(world.seed);
    const sweep = () => world.controller.execute('controller.sweep', {});
    const step = () => {
      const error = random.pick([0, MINUTE, -MINUTE, 3 * HOUR, -3 * HOUR]);
      const isForward = error > world.clockError;
      if (error === world.clockError || world.now >= end) return;
      // A step forward while no controller runs cannot be told from a longer outage.
      if (isForward && !sweep()) return;
      world.count('fault: clock step');
      world.clockError = error;
      if (isForward) sweep();
    };
    world.clock.every(() => random.exponential(8 * HOUR), step);
  }

  /** Mostly seconds or minutes, and now and then hours. */
  private outage(): number {
    const { random } = this.world;
    const longest = random.pick([10 * SECOND, MINUTE, MINUTE, 15 * MINUTE, 15 * MINUTE, 2 * HOUR]);
    const span = Math.round(random.between(SECOND, longest));
    this.extendBy(span);
    return span;
  }

  private extendBy(span: number): number {
    const end = Math.round(this.world.now + span);
    this.lastEnd = Math.max(this.lastEnd, end);
    return end;
  }
}
