import { fact, type About, type Fact } from '../events';
import type { Actor, Fault, KillCause } from '../model/lifecycle';
import type { RentalFacts } from '../model/rental';
import type { Instance } from '../state/instance';
import type { Context } from './decision';

export function about(instance: Instance, actor: Actor): About {
  const { label, machine_id, gpu_name, num_gpus, dph } = instance;
  return { actor, label, machine_id, gpu_name, num_gpus, dph };
}

/** A listing may show less for a stopped rental than it can cost again, so no price ever falls. */
export const aboutRental = (known: About, rental: RentalFacts): About => ({
  ...known,
  machine_id: rental.machine_id ?? known.machine_id,
  gpu_name: rental.gpu_name ?? known.gpu_name,
  num_gpus: rental.num_gpus ?? known.num_gpus,
  dph: Math.max(known.dph, rental.dph_total ?? 0),
});

export interface Verdict {
  actor: Actor;
  cause: KillCause;
  reason: string;
  fault?: Fault | null;
  rate?: number;
}

export function kill(
  instance: Instance,
  { actor, fault = null, ...verdict }: Verdict,
  { senses }: Context,
): Fact[] {
  const killed = fact('drover.instance.killed', instance.uuid, {
    ...about(instance, actor),
    from: instance.state,
    to: 'killed',
    ...verdict,
    fault,
    usage: senses.pulses.get(instance.uuid)?.usage ?? instance.usage,
  });
  const nothingWasSent = instance.launch && !instance.attempt && !instance.rental;
  return nothingWasSent ? [killed, destroyed(instance, 'it was never rented')] : [killed];
}

export const destroyed = (instance: Instance, reason: string): Fact =>
  fact('drover.instance.destroyed', instance.uuid, { ...about(instance, 'provisioner'), reason });

export const draining = (instance: Instance, actor: Actor, reason: string): Fact =>
  fact('drover.instance.draining', instance.uuid, {
    ...about(instance, actor),
    from: instance.state,
    to: 'draining',
    reason,
  });

export const takenBack = (instance: Instance, actor: Actor, reason: string): Fact =>
  fact('drover.instance.running', instance.uuid, {
    ...about(instance, actor),
    from: instance.state,
    to: 'running',
    boot_s: null,
    reason,
  });

export const rented = (instance: Instance, rental: RentalFacts, listed = true): Fact =>
  fact('drover.instance.rented', instance.uuid, {
    ...aboutRental(about(instance, 'provisioner'), rental),
    rental,
    listed,
    bench_rate: instance.gpu_name === null ? instance.bench_rate : null,
  });
