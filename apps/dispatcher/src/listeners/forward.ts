import { activeReplica, postToReplica, type Bus, type ReplicaAddress } from '@drover/bus';
import { GrpcError, prefixFor } from '@drover/cuzk';
import { buffer } from 'node:stream/consumers';
import {
  catchError,
  distinctUntilChanged,
  EMPTY,
  exhaustMap,
  from,
  map,
  Observable,
  shareReplay,
  timer,
} from 'rxjs';
import type { Call } from '../spool/receive';
import type { Prover } from './prover';

const LOOK_EVERY_MS = 250;

/** The replica that holds the lease, whenever that changes. The lease is read only while calls wait. */
export const leaseHolder = (bus: Bus): Observable<Prover | null> =>
  timer(0, LOOK_EVERY_MS).pipe(
    exhaustMap(() => from(activeReplica(bus.leases, 'dispatcher')).pipe(catchError(() => EMPTY))),
    distinctUntilChanged((one, other) => one?.token === other?.token),
    map((peer) => peer && { prove: (call: Call) => forwarded(peer, call) }),
    shareReplay({ bufferSize: 1, refCount: true }),
  );

const forwarded = (peer: ReplicaAddress, call: Call) =>
  new Observable<Uint8Array>((subscriber) => {
    const hangUp = new AbortController();
    forward(peer, call, hangUp.signal).then(
      (reply) => subscriber.next(reply),
      (error: unknown) => subscriber.error(error),
    );
    return () => hangUp.abort();
  });

async function forward(peer: ReplicaAddress, { body, timeout_ms }: Call, signal: AbortSignal) {
  const response = await postToReplica(peer, '/prove', body.after(prefixFor(body.size)), {
    headers: { 'x-timeout-ms': timeout_ms ?? 0 },
    signal,
  });
  const reply = await buffer(response);
  if (response.statusCode === 200) return reply;
  const code = response.headers['grpc-status'];
  throw code ? new GrpcError(Number(code), String(reply)) : new Error('It is not active.');
}
