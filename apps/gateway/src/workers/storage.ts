import {
  Bus,
  FleetReplica,
  SUBJECTS,
  type Stream,
  type LogLine,
  type TelemetryEntry,
} from '@drover/bus';
import type { Auth, Caller } from '@drover/fleet';
import { Injectable } from '@nestjs/common';
import { isConfirmed, isShared } from './shared-tokens';
import { Shares, type OwnerOf } from './shares';

type Write<T> = (caller: Caller, uuid: string, values: T[]) => Promise<void>;

/** Appends workers' logs and heartbeats, each within the share of the worker's token. */
@Injectable()
export class Storage {
  readonly logs: Write<LogLine[]>;
  readonly heartbeats: Write<TelemetryEntry>;

  constructor(
    private readonly bus: Bus,
    private readonly replica: FleetReplica,
  ) {
    this.logs = this.writer(bus.logs, SUBJECTS.instanceLogs);
    this.heartbeats = this.writer(bus.telemetry, SUBJECTS.telemetry);
  }

  private writer<T>(stream: Stream<T>, subjectOf: (uuid: string) => string): Write<T> {
    const prefix = subjectOf('');
    const ownerOf: OwnerOf = async (subject) => {
      const uuid = subject.slice(prefix.length);
      const token = subject.startsWith(prefix) && (await this.authOf(uuid));
      return isShared(token) ? { token, isConfirmed: isConfirmed(this.replica.fleet, uuid) } : null;
    };
    const shares = new Shares(stream, ownerOf);

    return async (caller, uuid, values) => {
      const subject = subjectOf(uuid);
      if (isShared(caller.auth)) {
        const token = await this.authOf(uuid);
        // Any shared token may name an own machine that has ended, and that is in no share.
        if (!isShared(token)) return;
        await shares.makeRoom(token, subject, values);
      }
      // One connection delivers them in the order in which they are sent.
      await Promise.all(values.map((value) => stream.append(subject, value)));
    };
  }

  /** What the worker registered with. Of one that has ended, only the log remembers that. */
  private async authOf(uuid: string): Promise<Auth> {
    const { instances, ended } = this.replica.fleet;
    const auth = instances.get(uuid)?.auth;
    if (auth) return auth;
    const event = (await this.bus.log.stream.last(`fleet.instance.${uuid}.registered`))?.value;
    if (event?.type === 'drover.instance.registered') return event.data.auth;
    const isImported = !instances.has(uuid) && !ended.get(uuid)?.our_launch;
    return isImported ? 'none' : 'instance';
  }
}
