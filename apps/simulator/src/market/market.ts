import type { Instant } from '@drover/fleet';
import { CALL_GAPS, type Order } from '@drover/marketplace';
import { Random } from '../random';
import { Account, type Conditions } from './account';
import { Auction, ON_DEMAND } from './auction';
import { Contract, RUNNING, STOPPED, type Destroyer } from './contract';
import { Faults } from './faults';
import { ORDINARY_MACHINE, randomMachine, withGpus, type Behaviour, type Machine } from './machine';

interface MarketOptions {
  seed?: number;
  /** These machines, each ordinary but for what is given; or that many random ones. */
  machines?: readonly Partial<Machine>[] | number;
  /** Of each random machine. */
  gpus?: number;
  /** How much faster machines boot and break. Proofs and bills follow the real clock. */
  speedup?: number;
  /** How many calls and ended rentals to remember. All, unless given. */
  history?: number;
}

/** What an account that never runs dry shows as its credit. */
const AMPLE_CREDIT = 10_000;

/** The marketplace's machines, rentals and money. It has no clock: every method is told the time. */
export class Market {
  readonly faults = new Faults();
  readonly conditions: Conditions = {
    listing_lag_ms: 0,
    denies_unlisted: false,
    destroy_lag_ms: 0,
    offers_linger: false,
    search_rows_per_day: 20_000,
    rate_limit: null,
    call_gaps_ms: { change_bid: CALL_GAPS.change_bid },
    bids_resume_after_top_up: false,
    status_while_resuming: 'loading',
    charges_lag_ms: 0,
    scopes: ['billing_read', 'user_read'],
  };
  /** The account's way in, where faults apply and calls are recorded. */
  readonly account: Account;
  readonly auction: Auction;
  readonly speedup: number;
  readonly machines = new Set<Machine>();
  private readonly random: Random;
  private readonly gpus: number;
  private readonly history: number;
  private readonly script: Partial<Behaviour>[] = [];
  private readonly open = new Map<number, Contract>();
  private readonly ended: Contract[] = [];
  private readonly lastId = { offer: 1000, machine: 100, contract: 7000 };
  private billOfEnded = 0;
  private deposited: number | null = null;

  constructor(options: MarketOptions = {}) {
    const { seed = 1, machines = 24, gpus = 1, speedup = 1, history = Infinity } = options;
    this.gpus = gpus;
    this.random = new Random(seed);
    this.speedup = speedup;
    this.history = history;
    this.auction = new Auction(this.conditions, speedup);
    this.account = new Account(this, history);
    if (typeof machines === 'number') while (this.machines.size < machines) this.addRandomMachine();
    else for (const machine of machines) this.addMachine(machine);
  }

  /** Every rental, ended ones too, oldest first. */
  get rentals(): Contract[] {
    return [...this.ended, ...this.open.values()].sort((a, b) => a.id - b.id);
  }

  addMachine(details: Partial<Machine> = {}): Machine {
    const ids = { offer_id: ++this.lastId.offer, machine_id: ++this.lastId.machine };
    const machine = { ...ORDINARY_MACHINE, ...ids, ...details };
    this.machines.add(machine);
    return machine;
  }

  addRandomMachine(): Machine {
    return this.addMachine(withGpus(randomMachine(this.random), this.gpus));
  }

  /** Whichever machines are rented next turn out like this, in order. */
  scriptRentals(...behaviours: Partial<Behaviour>[]): void {
    this.script.push(...behaviours);
  }

  /** A running instance on the account that no API call made. */
  addStranger(now: Instant, details: Partial<Order> = {}): Contract {
    const machine = this.addMachine();
    this.machines.delete(machine);
    const job = { image: 'pytorch/pytorch', label: 'my-training-job', env: {}, onstart: '' };
    const order = { offer_id: machine.offer_id, disk_gb: 250, ...job, ...details };
    const contract = this.sign(now, machine, order, true);
    contract.setStatus(now, RUNNING);
    return contract;
  }

  /** The rentals that exist, oldest first. */
  live(now: Instant): Contract[] {
    this.settle(now);
    return [...this.open.values()];
  }

  find(now: Instant, id: number): Contract | null {
    this.settle(now);
    return this.open.get(id) ?? null;
  }

  /** GPUs that a bid holds stay on offer, even to the account whose bid it is. */
  onOffer(now: Instant): Machine[] {
    const onDemand = this.live(now).filter(({ bid }) => bid === null);
    const rented = new Set(onDemand.map(({ machine }) => machine.machine_id));
    return [...this.machines].filter(
      ({ machine_id, end_date }) =>
        (this.conditions.offers_linger || !rented.has(machine_id)) &&
        this.auction.rivals.get(machine_id) !== ON_DEMAND &&
        (end_date === null || end_date * 1000 > now),
    );
  }

  /** Null if the offer is not on the market. */
  rent(now: Instant, order: Order): Contract | null {
    const machine = this.onOffer(now).find(({ offer_id }) => offer_id === order.offer_id);
    if (!machine) return null;
    const contract = this.sign(now, Object.assign(machine, this.script.shift()), order, false);
    this.settle(now);
    return contract;
  }

  changeBid(now: Instant, contract: Contract, bid: number): void {
    contract.rebid(now, bid);
    this.settle(now);
  }

  /** Another customer wants that machine: for this bid, which becomes its floor, or on demand. */
  addRival(now: Instant, { machine_id }: Pick<Machine, 'machine_id'>, bid = ON_DEMAND): void {
    this.settle(now);
    this.auction.rivals.set(machine_id, bid);
    this.settle(now);
  }

  /** A bid that this rival had stopped resumes. */
  removeRival(now: Instant, { machine_id }: Pick<Machine, 'machine_id'>): void {
    this.auction.rivals.delete(machine_id);
    this.settle(now);
  }

  /** As the host, unless told otherwise: the instance vanishes without anyone having asked. */
  destroy(now: Instant, contract: Contract, by: Destroyer = 'host'): void {
    contract.gone_at = Math.min(contract.gone_at, now + this.conditions.destroy_lag_ms);
    contract.destroyed_by ??= by;
  }

  /** Dollars charged so far, for all rentals. */
  billAt(now: Instant): number {
    let bill = this.billOfEnded;
    for (const contract of this.open.values()) bill += contract.billAt(now);
    return bill;
  }

  creditAt(now: Instant): number {
    return this.deposited === null ? AMPLE_CREDIT : this.deposited - this.billAt(now);
  }

  /** From now on the bill eats into it. Once it is seen to be spent, every instance stops. */
  setCredit(now: Instant, dollars: number): void {
    this.deposited = this.billAt(now) + dollars;
  }

  private sign(now: Instant, machine: Machine, order: Order, stranger: boolean): Contract {
    const id = ++this.lastId.contract;
    const contract = new Contract(id, { ...machine }, order, now, stranger, this.speedup);
    this.open.set(id, contract);
    return contract;
  }

  private settle(now: Instant): void {
    const broke = this.creditAt(now) <= 0;
    for (const contract of this.open.values()) {
      const staysStopped = contract.bid === null || !this.conditions.bids_resume_after_top_up;
      if (contract.gone_at <= now) this.close(contract);
      else if (broke && staysStopped && contract.statusAt(now).cur_state !== 'stopped')
        contract.setStatus(now, STOPPED);
    }
    this.auction.award(now, [...this.open.values()], !broke);
  }

  private close(contract: Contract): void {
    this.open.delete(contract.id);
    this.billOfEnded += contract.billAt(contract.gone_at);
    if (this.ended.push(contract) > this.history) this.ended.shift();
    for (const machine of this.machines) {
      if (machine.machine_id === contract.machine.machine_id)
        machine.offer_id = ++this.lastId.offer;
    }
  }
}
