import { messageOf, type ReplicaAddress } from '@drover/bus';
import { endpointText, proofEndpoint, SetupError } from '@drover/config';
import { CODE, GrpcError, Status } from '@drover/cuzk';
import { sum } from '@drover/fleet';
import type { Listening, Runtime } from '@drover/runtime';
import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { join } from 'node:path';
import {
  BehaviorSubject,
  firstValueFrom,
  fromEvent,
  NEVER,
  of,
  retry,
  switchMap,
  takeUntil,
  throwError,
  timer,
  type Observable,
} from 'rxjs';
import { receive, type Call } from '../spool/receive';
import { Spool, SpoolFull } from '../spool/spool';
import type { Active, Prover } from './prover';
import { leaseHolder } from './forward';
import { grpcServer, type Unary } from './grpc-server';
import { listen, LONGEST_SOCKET_PATH, type Listener } from './listen';
import { peerServer } from './peer-server';

const RETRY_PAUSE_MS = 250;
const SPOOL_FULL = 'dispatcher:spool_full';
const ALERT_EVERY_MS = 10_000;

/**
 * What every replica does, a standby too: it takes Curio's calls, spools them, and hands each to
 * whichever replica is active, again and again until one answers. A takeover thus fails no call
 * whose connection survives it.
 */
export class Listeners implements Listening {
  readonly peer: ReplicaAddress = { url: '', token: randomBytes(24).toString('hex') };
  /** Set while this replica is the active one. */
  readonly active = new BehaviorSubject<Active | null>(null);
  private readonly provers: Observable<Prover | null>;
  private readonly listeners: Listener[] = [];
  private proofListen: string | null = null;
  /** Null once it is known that no alert is open. One from before a restart may be. */
  private alertedAt: number | null = -Infinity;

  private constructor(
    private readonly runtime: Runtime,
    readonly spool: Spool,
  ) {
    const elsewhere = leaseHolder(runtime.bus);
    this.provers = this.active.pipe(switchMap((active) => (active ? of(active) : elsewhere)));
  }

  static async open(runtime: Runtime): Promise<Listeners> {
    const { DROVER_DATA_DIR, DROVER_SPOOL_GB } = runtime.config;
    const spool = await Spool.open(join(DROVER_DATA_DIR, 'spool'), DROVER_SPOOL_GB * 1e9).catch(
      (error: unknown) => {
        throw new SetupError(`The spool cannot be made in DROVER_DATA_DIR: ${messageOf(error)}`);
      },
    );
    const listeners = new Listeners(runtime, spool);
    try {
      await listeners.listenToPeers();
      await listeners.listenToCurio();
      return listeners;
    } catch (error) {
      await listeners.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.listeners.map((listener) => listener.close()));
  }

  private async listenToCurio(): Promise<void> {
    const { config, log } = this.runtime;
    const at = proofEndpoint(config);
    const isTooDeep = 'path' in at && Buffer.byteLength(at.path) > LONGEST_SOCKET_PATH;
    // A fleet that Curio never calls must not be stopped by where its data folder is.
    if (isTooDeep && !config.DROVER_PROOF_LISTEN) {
      log.warn("The data folder's path is too long for Curio's socket. Set DROVER_PROOF_LISTEN.");
      return;
    }
    const methods = {
      Prove: (call: Unary) => this.prove(call, this.provers),
      GetStatus: () => this.status(),
    };
    const listener = await listen(grpcServer(methods, log), at, 'DROVER_PROOF_LISTEN');
    this.listeners.push(listener);
    this.proofListen = endpointText(listener.endpoint);
  }

  private async listenToPeers(): Promise<void> {
    const server = peerServer({
      token: this.peer.token,
      active: () => this.active.value,
      prove: (call, active) => this.prove(call, of(active)),
      status: ({ attached }) => ({
        attached,
        proof_listen: this.proofListen,
        spool_bytes: this.spool.bytes,
        spool_limit_bytes: this.spool.limit,
      }),
    });
    const at = this.runtime.config.DROVER_DISPATCHER_LISTEN;
    const listener = await listen(server, at, 'DROVER_DISPATCHER_LISTEN');
    this.listeners.push(listener);
    const host = ['0.0.0.0', '::'].includes(at.host) ? hostname() : at.host;
    this.peer.url = `http://${endpointText({ ...listener.endpoint, host })}`;
  }

  private async prove(unary: Unary, provers: Observable<Prover | null>): Promise<Uint8Array> {
    const call = await this.spooled(unary);
    const unlessAnswer = (error: unknown) =>
      error instanceof GrpcError ? throwError(() => error) : timer(RETRY_PAUSE_MS);
    try {
      unary.signal.throwIfAborted();
      return await firstValueFrom(
        provers.pipe(
          switchMap((prover) => prover?.prove(call).pipe(retry({ delay: unlessAnswer })) ?? NEVER),
          takeUntil(fromEvent(unary.signal, 'abort')),
        ),
      );
    } finally {
      call.body.release();
    }
  }

  private async spooled({ stream, timeout_ms }: Unary): Promise<Call> {
    const { commands } = this.runtime.bus;
    try {
      const call = await receive(stream, this.spool, timeout_ms);
      if (this.alertedAt !== null && this.spool.bytes - call.body.size <= this.spool.limit / 2) {
        this.alertedAt = null;
        commands.sendInBackground('service.clear_alert', { key: SPOOL_FULL });
      }
      return call;
    } catch (error) {
      const isDue = performance.now() - (this.alertedAt ?? -Infinity) >= ALERT_EVERY_MS;
      if (error instanceof SpoolFull && isDue) {
        this.alertedAt = performance.now();
        const message = `${error.message} Each refusal costs a task one of its attempts. Make room, or lower Cuzk.MaxPending.`;
        const alert = { key: SPOOL_FULL, severity: 'critical', message } as const;
        commands.sendInBackground('service.alert', alert);
      }
      throw error;
    }
  }

  private async status(): Promise<Uint8Array> {
    const { calls, totals, uptime_s } = await this.runtime.bus.queries
      .ask('dispatcher.figures', {}, { timeoutMs: 4000 })
      .catch((error: unknown) => {
        throw new GrpcError(CODE.unavailable, messageOf(error));
      });
    return Status.encode({
      queues: Object.entries({ porep: 'porep-c2', snap: 'snap-update' }).map(([kind, name]) => {
        const ofKind = calls.filter((one) => one.kind === kind);
        return {
          proof_kind: name,
          pending: sum(ofKind.map(({ waiting }) => waiting)),
          in_progress: sum(ofKind.map(({ proving }) => proving)),
        };
      }),
      total_proofs_completed: totals.done,
      total_proofs_failed: totals.failed,
      uptime_seconds: uptime_s,
    });
  }
}
