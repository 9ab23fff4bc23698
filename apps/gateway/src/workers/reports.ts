import type { RequestOf } from '@drover/api';
import { Bus, FleetReplica, messageOf } from '@drover/bus';
import {
  lastHolderOf,
  rfc3339,
  type CommandInput,
  type Fleet,
  type Heartbeat,
  type Reply,
} from '@drover/fleet';
import { Runtime } from '@drover/runtime';
import { Injectable } from '@nestjs/common';
import { logRedactor, packLogs } from './logs';
import { isShared, RegistrationLimit } from './shared-tokens';
import { Storage } from './storage';
import { Throttle, type Sender } from './throttle';

type Step = `worker.${'identify' | 'params_done' | 'bench_done' | 'running' | 'heartbeat'}`;

const STORING_WAIT_MS = 2500;

/** Passes on what workers say, within their limits. It needs the controller and nothing else. */
@Injectable()
export class WorkerReports {
  private readonly redact: ReturnType<typeof logRedactor>;

  constructor(
    private readonly bus: Bus,
    private readonly throttle: Throttle,
    private readonly registrations: RegistrationLimit,
    private readonly storage: Storage,
    private readonly replica: FleetReplica,
    private readonly runtime: Runtime,
  ) {
    this.redact = logRedactor(runtime.config);
  }

  register(from: Sender, worker: RequestOf<'register'>) {
    const { caller } = from;
    const send = async (is_full = false) => {
      const ask = (replaces: number | null) =>
        this.bus.commands.send('worker.register', { ...worker, caller, is_full, replaces });
      const outcome = await ask(null);
      if (outcome.ok || outcome.refusal.code !== 'label_freed') return outcome;
      // This is a restart, or a late copy of the killed worker's own request. Nobody waits for a copy.
      const fleet = await this.replica.waitFor(outcome.seq);
      return from.isWaiting() ? ask(lastHolderOf(fleet, worker.label)) : outcome;
    };
    return this.throttle.register(from, worker.label, () =>
      isShared(caller.auth) ? this.registrations.register(caller.auth, send) : send(),
    );
  }

  report<N extends Step>(
    name: N,
    from: Sender,
    step: Omit<CommandInput<N>, 'caller'> & { uuid: string },
  ): Promise<Reply<N>> {
    const command = { ...step, caller: from.caller } as CommandInput<N>;
    return this.throttle.step(from, step.uuid, () => this.bus.commands.send(name, command));
  }

  async heartbeat(from: Sender, { uuid, ...heartbeat }: RequestOf<'heartbeat'>) {
    const { cuzk, host, ...vitals } = heartbeat;
    const reply = await this.report('worker.heartbeat', from, { uuid, vitals });
    if (this.replica.fleet.ended.has(uuid)) return reply;

    const whole = this.throttle.meterHeartbeat(from, uuid, () =>
      JSON.stringify(heartbeat, (_, value: unknown) =>
        typeof value === 'string' ? this.redact(value, uuid) : value,
      ),
    );
    const entry = {
      ...(whole ? (JSON.parse(whole) as Heartbeat) : vitals),
      time: rfc3339(Date.now()),
    };
    // The worker must get its directive even if its figures cannot be kept.
    await new Promise((resolve) => {
      const timer = setTimeout(resolve, STORING_WAIT_MS);
      void this.storage
        .heartbeats(from.caller, uuid, [entry])
        .catch((error: unknown) => this.runtime.log.debug(messageOf(error)))
        .then(resolve)
        .finally(() => clearTimeout(timer));
    });
    return reply;
  }

  async pushLogs(from: Sender, push: RequestOf<'pushLogs'>): Promise<undefined> {
    const { 'x-instance-uuid': uuid, 'x-log-source': source = 'unknown', text } = push;
    await this.throttle.identify(from, uuid, () =>
      this.bus.commands.send('worker.identify', { uuid, caller: from.caller }),
    );
    if (isRentalGone(this.replica.fleet, uuid)) return;
    const { chunks } = this.throttle.meterLogs(from, uuid, () =>
      packLogs(this.redact(text, uuid), source, Date.now()),
    );
    await this.storage.logs(from.caller, uuid, chunks);
  }
}

/** A worker with no rental ends the moment that it is killed, and has yet to send its last lines. */
const isRentalGone = (fleet: Fleet, uuid: string): boolean => {
  const ended = fleet.ended.get(uuid);
  return ended !== undefined && (ended.our_launch || ended.vast_id !== null);
};
