import { Unavailable } from '@drover/bus';
import { SECOND } from '@drover/fleet';
import { provisioning, type Ports, type Provisioning } from '@drover/provisioner';
import { InProcessMarketplace } from '../../apps/simulator/src/testing/in-process-marketplace';
import type { World } from './world';

const PUBLIC_URL = 'https://drover.example.com';
const NEVER = new Promise<never>(() => undefined);

/** One process with the real tasks. It can die or stall before or after any call. */
export class Provisioner {
  private readonly provisioning: Provisioning;
  private alive = true;
  private folded;
  private cutOffUntil = -Infinity;

  constructor(
    private readonly world: World,
    alter = (ports: Ports) => ports,
  ) {
    this.catchUp();
    this.provisioning = provisioning(alter(this.ports()), {
      url: PUBLIC_URL,
      env: (token, minRate, mode) => ({
        DROVER_WORKER_URL: PUBLIC_URL,
        DROVER_TOKEN: token,
        MIN_RATE: String(minRate),
        WORKER_MODE: mode,
      }),
    });
  }

  wake(): void {
    if (this.world.now >= this.cutOffUntil) this.catchUp();
    for (const task of this.provisioning.tasks) void task.runDue();
  }

  /** Null if it has not answered within the sender's patience. */
  ask(query, question) {
    const answer = this.provisioning.queries[query](question);
    return Promise.race([answer, this.world.clock.sleep(30 * SECOND).then(() => null)]);
  }

  die(): void {
    this.alive = false;
    this.world.provisioners.delete(this);
  }

  /** Its replica hears no events for so long. */
  fallBehind(span: number): void {
    this.cutOffUntil = this.world.now + span;
  }

  private catchUp() {
    return (this.folded = this.world.controller.fleet);
  }

  private ports(): Ports {
    const { world } = this;
    const marketplace = new InProcessMarketplace(world.market, () => world.now);
    const folded = () => this.folded;
    return {
      marketplace: {
        search: (terms, limit) => this.call(() => marketplace.search(terms, limit)),
        quote: (id, terms) => this.call(() => marketplace.quote(id, terms)),
        readyToCreate: () => this.call(() => marketplace.readyToCreate()),
        create: (order) =>
          this.call(() => world.checker.watchCreate(() => marketplace.create(order))).then(
            (outcome) =>
              'retry_at' in outcome
                ? { ...outcome, retry_at: outcome.retry_at + world.clockError }
                : outcome,
          ),
        list: () => this.call(async () => world.faults.withFalseStatuses(await marketplace.list())),
        lookUp: (id) => this.call(() => marketplace.lookUp(id)),
        destroy: (id) => this.call(() => (world.checker.onDestroy(id), marketplace.destroy(id))),
        changeBid: (id, bid) => this.call(() => marketplace.changeBid(id, bid)),
        credit: () => this.call(() => marketplace.credit()),
        charges: (day) => this.call(() => marketplace.charges(day)),
        containerLog: (id) => this.call(() => marketplace.containerLog(id)),
      },
      replica: {
        get fleet() {
          return folded();
        },
        waitFor: async () => {
          if (world.now < this.cutOffUntil) throw new Unavailable('The event has not arrived.');
          return this.catchUp();
        },
      },
      send: (name, command) => this.call(() => world.controller.send(name, command)),
      publish: () => Promise.resolve(),
      gatewayAt: () => this.call(async () => world.answerAtPublicUrl()),
      now: () => world.wall,
      monotonic: () => world.now,
      wakeIn: () => undefined,
      newId: world.newId,
      newToken: (uuid) => `${uuid}.${world.newId().padEnd(43, '0')}`,
      // The worst case: a process that has lost its lease never finds out.
      isActive: () => true,
      warn: () => undefined,
    };
  }

  private call<T>(work: () => Promise<T>): Promise<T> {
    if (!this.alive) return NEVER;
    return this.world.faults.inBurst ? this.callInBurst(work) : work();
  }

  private async callInBurst<T>(work: () => Promise<T>): Promise<T> {
    const { faults } = this.world;
    await faults.delayRequest(this);
    if (!this.alive) return NEVER;
    const result = work();
    await result.catch(() => undefined);
    await faults.delayReply(this);
    return this.alive ? result : NEVER;
  }
}
