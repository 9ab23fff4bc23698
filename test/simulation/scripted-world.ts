import { HOUR } from '@drover/fleet';
import { World, type WorldOptions } from './world';

/** Six healthy machines on offer and no random faults, for tests that script what happens. */
export class ScriptedWorld extends World {
  constructor({ settings, ...options }: WorldOptions = {}) {
    super({ machines: Array(6).fill({}), settings: { max_dph: 5, ...settings }, ...options });
  }

  /** The reply to a command that must be accepted. */
  async send(name: string, command = {}) {
    const outcome = await this.controller.send(name, command);
    if (!outcome.ok) throw new Error(`${name} was refused: ${outcome.refusal.message}`);
    return outcome.reply;
  }

  /** Gives its uuid. Nothing is rented until time passes. */
  async launch(offer_id = 1001): Promise<string> {
    return (await this.send('operator.launch', { offer_id, key: this.newId() })).uuid;
  }

  /** Launches the first offers, and waits until their workers run. */
  async bootWorkers(count: number): Promise<string[]> {
    const uuids = [];
    while (uuids.length < count) uuids.push(await this.launch(1001 + uuids.length));
    await this.until(() => uuids.every((uuid) => this.stateOf(uuid) === 'running'));
    return uuids;
  }

  pass(span: number): Promise<void> {
    return this.clock.run(span);
  }

  async until(condition: () => boolean): Promise<void> {
    await this.clock.run(3 * HOUR, condition);
    if (!condition()) throw new Error(`Three hours passed without ${condition}`);
  }

  stateOf(uuid: string): string {
    return this.controller.fleet.instances.get(uuid)?.state ?? 'ended';
  }

  /** The events of an instance with that name, such as `killed`. */
  events(name: string) {
    return this.controller.log.filter(({ type }) => type === `drover.instance.${name}`);
  }

  calls(operation, id?: number) {
    return this.market.account.callsTo(operation, id);
  }
}
