import type { RequestOf } from '@drover/api';
import { Bus, messageOf, SUBJECTS } from '@drover/bus';
import { rfc3339, type CommandInput, type Reply } from '@drover/fleet';
import { Runtime } from '@drover/runtime';
import { Injectable } from '@nestjs/common';
import { packLogs } from './log-chunks';
import { logRedactor } from './log-redactor';
import { Throttle, type Visitor } from './throttle';

type Step = `worker.${'identify' | 'params_done' | 'bench_done' | 'running' | 'heartbeat'}`;

/** Passes on what workers say, within their limits. It needs the controller and nothing else. */
@Injectable()
export class Intake {
  private readonly redact: ReturnType<typeof logRedactor>;

  constructor(
    private readonly bus: Bus,
    private readonly throttle: Throttle,
    private readonly runtime: Runtime,
  ) {
    this.redact = logRedactor(runtime.config);
  }

  register(from: Visitor, worker: RequestOf<'register'>) {
    return this.throttle.register(from, worker.label, () =>
      this.bus.commands.send('worker.register', { ...worker, caller: from.caller }),
    );
  }

  report<N extends Step>(
    name: N,
    from: Visitor,
    step: Omit<CommandInput<N>, 'caller'> & { uuid: string },
  ): Promise<Reply<N>> {
    const command = { ...step, caller: from.caller } as CommandInput<N>;
    return this.throttle.step(from, step.uuid, () => this.bus.commands.send(name, command));
  }

  async heartbeat(from: Visitor, { uuid, ...heartbeat }: RequestOf<'heartbeat'>) {
    const { cuzk, host, ...vitals } = heartbeat;
    const reply = await this.report('worker.heartbeat', from, { uuid, vitals });
    // The worker must get its directive even if its figures cannot be kept.
    await this.bus.telemetry
      .append(SUBJECTS.telemetry(uuid), { ...heartbeat, time: rfc3339(Date.now()) })
      .catch((error: unknown) => this.runtime.log.debug(messageOf(error)));
    return reply;
  }

  async pushLogs(from: Visitor, push: RequestOf<'pushLogs'>): Promise<undefined> {
    const { 'x-instance-uuid': uuid, 'x-log-source': source = 'unknown', text } = push;
    await this.throttle.vouch(from, uuid, () =>
      this.bus.commands.send('worker.identify', { uuid, caller: from.caller }),
    );
    const { chunks } = this.throttle.meterLogs(from, uuid, () =>
      packLogs(this.redact(text, uuid), source, Date.now()),
    );
    // One connection delivers them in the order in which they are sent.
    const subject = SUBJECTS.instanceLogs(uuid);
    await Promise.all(chunks.map((lines) => this.bus.logs.append(subject, lines)));
  }
}
