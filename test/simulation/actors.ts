import { Unavailable } from '@drover/bus';
import {
  bidFor,
  DAY,
  HOUR,
  instancesWhere,
  isBid,
  isLive,
  MINUTE,
  raiseFor,
  rentalLabel,
  SECOND,
} from '@drover/fleet';
import { randomMachine } from '@drover/simulator';
import { IMAGE, type World } from './world';

const MACHINES_ON_OFFER = 16;
const SUBTLE_FAULTS = ['never_boots', 'stuck', 'fails_jobs', 'forges'] as const;

/** Those who act on the world: an agent and an operator with no plan, the account's owner, hosts. */
export class Actors {
  private stopped = false;
  /** From searches long ago too. */
  private offers = [];

  constructor(private readonly world: World) {
    this.replaceMachines();
    this.often(20 * MINUTE, () => this.agentLaunches());
    this.often(90 * MINUTE, () => this.agentIntervenes());
    this.often(60 * MINUTE, () => this.operatorIntervenes());
    this.often(8 * HOUR, () => this.operatorChangesCaps());
    this.often(2 * DAY, () => this.operatorKillsOrFreezes());
    this.often(8 * HOUR, () => this.ownerRents());
    this.often(30 * MINUTE, () => this.replaceMachines());
    this.often(4 * HOUR, () => this.hostChangesPrice());
    this.often(3 * HOUR, () => (world.workWaits = world.random.chance(0.7)));
    if (!this.bids) return;
    this.often(25 * MINUTE, () => this.rivalComes());
    this.often(40 * MINUTE, () => this.someoneChangesABid());
  }

  private get bids(): boolean {
    return this.world.controller.fleet.settings.bids === 'auto';
  }

  /** The operator ends everything, and nobody does anything more. */
  async killAllAndStop(): Promise<void> {
    this.stopped = true;
    await this.world.clock.sleep(MINUTE);
    await this.send('operator.confirm', {});
    await this.killAll();
  }

  private often(meanPause: number, action: () => unknown): void {
    const { clock, random } = this.world;
    clock.every(
      () => random.exponential(meanPause),
      () => this.stopped || action(),
    );
  }

  private async agentLaunches(): Promise<void> {
    const { random, newId, controller } = this.world;
    const found = random.chance(0.3) ? await this.world.ask('offers', {}) : null;
    this.offers = found?.offers ?? this.offers;
    const offer = random.pick(this.offers);
    const bid = offer && this.bids && random.chance(0.7) ? bidFor(controller.fleet, offer) : null;
    const launch = {
      offer_id: offer?.id ?? 1,
      ...(bid && { bid }),
      reason: 'why not',
      key: newId(),
    };
    // Twice at once, with the same key or with another.
    const again = random.chance(0.1) ? [launch, { ...launch, key: newId() }] : [];
    await Promise.all([launch, ...again].map((one) => this.send('agent.launch', one)));

    for (const { id, status } of controller.fleet.actions) {
      if (status !== 'pending') continue;
      void this.send(random.chance(0.8) ? 'operator.approve' : 'operator.reject', { id });
    }
  }

  private agentIntervenes(): void {
    const { random, newId, checker } = this.world;
    const instance = this.anyInstance();
    if (!instance?.machine_id) return;
    const { uuid, machine_id } = instance;
    const verb = random.pick(['stop', 'stop', 'take_back', 'ban']);
    if (verb === 'stop') checker.allowEnd(uuid);
    void this.send(`agent.${verb}`, { uuid, machine_id, reason: 'hm', key: newId() });
  }

  private operatorIntervenes(): void {
    const { random, newId, checker, market, now } = this.world;
    const verb = random.pick(['launch', 'launch', 'kill', 'drain', 'take_back', 'hold', 'ban']);
    if (verb === 'launch') {
      const bid = this.bids && random.chance(0.5) ? random.between(0.1, 1) : undefined;
      const launch = { offer_id: random.pick(this.offers)?.id ?? 1, bid, key: newId() };
      return void this.send('operator.launch', launch).then(async (outcome) => {
        if (!outcome?.ok || random.chance(0.7)) return;
        // Second thoughts, while the create may be on its way.
        checker.allowEnd(outcome.reply.uuid);
        await this.send('operator.kill', { uuid: outcome.reply.uuid });
      });
    }
    const stranger = market.live(now).find(({ id }) => checker.isStranger(id));
    if (stranger && random.chance(0.1)) void this.send('operator.kill', { vast_id: stranger.id });

    const instance = this.anyInstance();
    if (!instance?.machine_id) return;
    const { uuid, machine_id } = instance;
    if (verb === 'kill' || verb === 'drain') checker.allowEnd(uuid);
    if (verb === 'ban') checker.allowEnd(machine_id);
    void this.send(`operator.${verb}`, { uuid, machine_id: String(machine_id), for_s: 3600 });
  }

  private operatorChangesCaps(): void {
    const { random } = this.world;
    const patch = {
      mode: random.pick(['auto', 'auto', 'auto', 'approve']),
      max_dph: random.between(1.5, 5),
      max_instances: random.pick([3, 6, 20]),
      max_daily_usd: random.pick([null, null, 20, 50]),
    };
    void this.send('operator.configure', { patch });
  }

  private async operatorKillsOrFreezes(): Promise<void> {
    const { random, clock, newId } = this.world;
    if (random.chance(0.5)) await this.killAll();
    else await this.send('service.freeze', { key: newId(), reason: 'a backup was restored' });
    await clock.sleep(random.between(MINUTE, HOUR));
    while (!this.stopped && !(await this.send('operator.confirm', {}))) await clock.sleep(MINUTE);
    if (!this.stopped) this.operatorChangesCaps();
  }

  private killAll() {
    const { controller, checker } = this.world;
    for (const { uuid } of instancesWhere(controller.fleet, isLive)) checker.allowEnd(uuid);
    return this.send('operator.kill_all', {});
  }

  /** A training job, another fleet's worker, or a worker of this fleet's, started by hand. */
  private ownerRents(): void {
    const { random, market, clock, now, newId } = this.world;
    const otherFleets = { image: IMAGE, label: rentalLabel('theirs', newId()) };
    const kind = random.pick([{}, { label: '' }, otherFleets, { image: IMAGE, label: 'by-hand' }]);
    const contract = market.addStranger(now, kind);
    clock.after(random.between(HOUR, 12 * HOUR), () => market.destroy(clock.now, contract));
    if (contract.label === 'by-hand') return this.world.addWorker(contract);

    // Whoever has the join token can claim any rental, and then fall silent.
    const label = random.pick([`C.${contract.id}`, contract.label || 'C.1']);
    void this.send('worker.register', { caller: { auth: 'join' }, label });
  }

  /** For good, or for a moment. */
  private hostChangesPrice(): void {
    const { random, clock, workers } = this.world;
    const contract = random.pick([...workers.values()])?.contract;
    if (contract?.bid !== null) return;
    const { dph_base } = contract.machine;
    contract.reprice(clock.now, dph_base * random.pick([0.7, 1.3, 4]));
    this.world.count('price changes');
    if (random.chance(0.5)) return;
    clock.after(random.between(SECOND, HOUR), () => contract.reprice(clock.now, dph_base));
  }

  /** On a machine that the fleet has bid for, or may be about to. Some stay for seconds. */
  private rivalComes(): void {
    const { random, market, clock, now } = this.world;
    const held = market.live(now).filter(({ bid }) => bid !== null);
    const machine =
      (random.chance(0.6) && random.pick(held)?.machine) || random.pick([...market.machines]);
    const bid = random.chance(0.5) ? machine.min_bid * random.between(1, 1.6) : undefined;
    market.addRival(now, machine, bid);
    const stay = random.between(SECOND, random.pick([MINUTE, 20 * MINUTE, HOUR, 6 * HOUR]));
    clock.after(stay, () => market.removeRival(clock.now, machine));
  }

  private someoneChangesABid(): void {
    const { random, controller, newId } = this.world;
    const instance = random.pick(instancesWhere(controller.fleet, isBid));
    if (!instance) return;
    const { uuid } = instance;
    const raise = raiseFor(controller.fleet, instance);
    if (raise) void this.send('agent.raise_bid', { uuid, bid: raise, reason: 'hm', key: newId() });
    else void this.send('operator.bid', { uuid, bid: instance.bid * random.between(0.7, 2) });
  }

  private replaceMachines(): void {
    const { random, market, now } = this.world;
    market.machines.delete([...market.machines][0]);
    while (market.machines.size < MACHINES_ON_OFFER) {
      const { machine_id } = market.addMachine({
        ...randomMachine(random),
        ...(random.chance(0.16) && { fault: random.pick(SUBTLE_FAULTS) }),
        ...(random.chance(0.1) && { pull_ms: 25 * MINUTE }),
        end_date: random.chance(0.2) ? Math.round((now + random.between(0, DAY)) / SECOND) : null,
      });
      if (random.chance(0.1)) this.world.liars.add(machine_id);
    }
  }

  private anyInstance() {
    return this.world.random.pick(instancesWhere(this.world.controller.fleet, isLive));
  }

  /** Null if no answer came. */
  private send(name: string, command: object) {
    return this.world.controller.send(name, command).catch((error) => {
      if (error instanceof Unavailable) return null;
      throw error;
    });
  }
}
