import type { Borrower } from '@drover/bus';
import type { Observable } from 'rxjs';
import type { Call } from '../spool/receive';

export interface Prover {
  /** Gives one encoded ProveResponse, or fails with a `GrpcError`. To unsubscribe is to hang up. */
  prove(call: Call): Observable<Uint8Array>;
}

/** A job's input, as its worker's daemon is to get it. */
export interface Download {
  chunks: AsyncIterable<Buffer>;
  /** Call it once, with how much was sent. */
  end(bytes: number): void;
}

/** What the listeners need of the active replica, when that is this one. */
export interface Active extends Prover {
  /** Null if the loan is not this worker's. */
  download(borrower: Borrower): Download | null;
  readonly attached: boolean;
}
