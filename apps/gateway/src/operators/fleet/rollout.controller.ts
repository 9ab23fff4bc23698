import type { RequestOf, RolloutView } from '@drover/api';
import { FleetReplica } from '@drover/bus';
import {
  nextToReplace,
  outdatedBy,
  outdatedWorkers,
  serviceAlertKey,
  type Fleet,
} from '@drover/fleet';
import { Controller } from '@nestjs/common';
import { Endpoint, OK } from '../../http/endpoint';
import { Who, type Identity } from '../auth';
import { Commands } from '../commands';
import { timeOrNull } from '../times';

@Controller()
export class RolloutController {
  constructor(
    private readonly replica: FleetReplica,
    private readonly commands: Commands,
  ) {}

  @Endpoint('rollout')
  async rollout(): Promise<RolloutView> {
    const fleet = await this.replica.waitFor();
    const { rollout } = fleet;
    return {
      status: rollout?.status ?? 'none',
      id: rollout?.id ?? null,
      by: rollout?.by ?? null,
      started_at: timeOrNull(rollout?.started_at),
      ended_at: timeOrNull(rollout?.ended_at),
      reason: rollout?.status === 'running' ? awaited(fleet) : (rollout?.reason ?? null),
      replaced: rollout?.replaced ?? 0,
      predecessor: rollout?.step?.predecessor ?? null,
      successor: rollout?.step?.successor ?? null,
      outdated: outdatedWorkers(fleet).map((one) => ({
        uuid: one.uuid,
        settings: outdatedBy(fleet, one),
      })),
    };
  }

  @Endpoint('startRollout')
  async start(_: RequestOf<'startRollout'>, @Who() who: Identity) {
    await this.commands.send('operator.start_rollout', {}, who);
    return { ...OK, ...(await this.rollout()) };
  }

  @Endpoint('cancelRollout')
  async cancel(_: RequestOf<'cancelRollout'>, @Who() who: Identity) {
    await this.commands.send('operator.cancel_rollout', {}, who);
    return { ...OK, ...(await this.rollout()) };
  }
}

function awaited(fleet: Fleet): string {
  const step = fleet.rollout?.step;
  if (fleet.frozen !== null) return 'the fleet is frozen';
  if (!step) {
    const waits = fleet.alerts.get(serviceAlertKey('agent:rollout_waits'))?.message;
    const isHeld = !nextToReplace(fleet, Date.now()) && outdatedWorkers(fleet).length > 0;
    return isHeld ? 'the workers that are left are held' : (waits ?? 'a successor is being chosen');
  }
  const [old, successor] = [step.predecessor, step.successor].map((uuid) =>
    fleet.instances.get(uuid),
  );
  if (old?.state === 'draining') return `the old worker ${step.predecessor} is draining`;
  const doing = successor?.state === 'running' ? 'is yet to show that it works' : 'is booting';
  return `the successor ${step.successor} ${doing}, to replace ${step.predecessor}`;
}
