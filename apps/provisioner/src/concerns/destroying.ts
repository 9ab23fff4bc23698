import { messageOf } from '@drover/bus';
import { instanceRenting, instancesWhere, isDueForDestruction, type Fleet } from '@drover/fleet';
import { report, type Concern, type Ports } from '../ports';
import { backOff, Errand } from './errand';

/** Destroys each killed instance's rental, until a look-up shows that it is gone. */
export class Destroying implements Concern {
  /** One for each rental, so that a call that hangs holds up no other. */
  private readonly errands = new Map<number, Errand>();

  constructor(private readonly ports: Ports) {}

  wake(): Promise<unknown> {
    const doomed = doomedIn(this.ports.replica.fleet);
    for (const vastId of this.errands.keys()) {
      if (!doomed.includes(vastId)) this.errands.delete(vastId);
    }
    return Promise.all(doomed.map((id) => this.errandFor(id).ifDue(() => this.destroy(id))));
  }

  private errandFor(vastId: number): Errand {
    const errand =
      this.errands.get(vastId) ??
      new Errand(`Destroying rental ${vastId}`, this.ports, backOff(this.ports));
    this.errands.set(vastId, errand);
    return errand;
  }

  private async destroy(vast_id: number): Promise<void> {
    const { marketplace, replica } = this.ports;
    // A replica that is behind may have missed a freeze.
    if (!doomedIn(await replica.waitFor()).includes(vast_id)) return;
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

const doomedIn = (fleet: Fleet): number[] =>
  instancesWhere(fleet, (instance) => isDueForDestruction(fleet, instance)).flatMap(
    ({ rental }) => rental?.vast_id ?? [],
  );
