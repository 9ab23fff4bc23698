import { messageOf } from '@drover/bus';
import { instanceRenting, instancesWhere, isDueForDestruction, type Fleet } from '@drover/fleet';
import { report, type Ports } from './ports';
import { retryPause, Repeater, type Task } from './task';

/** Destroys each killed instance's rental, until a look-up shows that it is gone. */
export class DestroyTask implements Task {
  /** One for each rental, so that a call that hangs holds up no other. */
  private readonly repeaters = new Map<number, Repeater>();

  constructor(private readonly ports: Ports) {}

  runDue(): Promise<unknown> {
    const due = dueForDestruction(this.ports.replica.fleet);
    for (const vastId of this.repeaters.keys()) {
      if (!due.includes(vastId)) this.repeaters.delete(vastId);
    }
    return Promise.all(due.map((id) => this.repeaterFor(id).ifDue(() => this.destroy(id))));
  }

  private repeaterFor(vastId: number): Repeater {
    const repeater =
      this.repeaters.get(vastId) ??
      new Repeater(`Destroying rental ${vastId}`, this.ports, retryPause(this.ports));
    this.repeaters.set(vastId, repeater);
    return repeater;
  }

  private async destroy(vast_id: number): Promise<void> {
    const { marketplace, replica } = this.ports;
    // A replica that is behind may have missed a freeze.
    if (!dueForDestruction(await replica.waitFor()).includes(vast_id)) return;
    if (instanceRenting(replica.fleet, vast_id)?.listed === false) await this.lookFirst(vast_id);

    // A call that failed may have worked, and one that succeeded may not have.
    const failure = await marketplace.destroy(vast_id).then(() => null, messageOf);
    const rental = await marketplace.lookUp(vast_id).catch((error: unknown) => {
      throw new Error(failure ?? messageOf(error));
    });
    if (rental) throw new Error(failure ?? 'vast.ai accepted the call, and still shows it.');
    const { seq, reply } = await report(this.ports, 'market.look_up', { vast_id, rental });
    await replica.waitFor(seq);
    if (reply.billing) throw new Error('vast.ai has never shown it, so it may yet appear.');
  }

  /** Only a rental that has been seen is believed to have gone. The destroy call follows anyway. */
  private async lookFirst(vast_id: number): Promise<void> {
    const rental = await this.ports.marketplace.lookUp(vast_id).catch(() => null);
    if (rental) await report(this.ports, 'market.look_up', { vast_id, rental }).catch(() => null);
  }
}

const dueForDestruction = (fleet: Fleet): number[] =>
  instancesWhere(fleet, (instance) => isDueForDestruction(fleet, instance)).flatMap(
    ({ rental }) => rental?.vast_id ?? [],
  );
