import { parse, type Type } from 'protobufjs';

/** As much of cuzk's protocol as Drover speaks. Enumerations are the numbers below. */
const SCHEMA = `
  syntax = "proto3";

  message ProveRequest { Submit submit = 1; }
  message Submit {
    string request_id = 1;
    int32 proof_kind = 2;
    uint64 sector_size = 3;
    bytes vanilla_proof = 10;
    repeated bytes vanilla_proofs = 11;
  }

  message ProveResponse { Result result = 1; }
  message Result {
    string job_id = 1;
    int32 status = 2;
    bytes proof = 3;
    string error_message = 4;
    uint64 queue_wait_ms = 10;
    uint64 srs_load_ms = 11;
    uint64 synthesis_ms = 12;
    uint64 gpu_compute_ms = 13;
    uint64 total_ms = 14;
  }

  message Status {
    repeated Queue queues = 3;
    uint64 total_proofs_completed = 4;
    uint64 total_proofs_failed = 5;
    uint64 uptime_seconds = 6;
  }
  message Queue {
    string proof_kind = 1;
    uint32 pending = 2;
    uint32 in_progress = 3;
  }`;

export const SERVICE = '/cuzk.v1.ProvingEngine';

export const PROOF_KIND = { porep: 1, snap: 2, window_post: 3, winning_post: 4 } as const;
export const RESULT_STATUS = { completed: 1, failed: 2 } as const;

export interface Submit {
  request_id: string;
  proof_kind: number;
  sector_size: number;
  vanilla_proof: Uint8Array;
  vanilla_proofs: Uint8Array[];
}

export interface Result {
  job_id: string;
  status: number;
  proof: Uint8Array;
  error_message: string;
  queue_wait_ms: number;
  srs_load_ms: number;
  synthesis_ms: number;
  gpu_compute_ms: number;
  total_ms: number;
}

export interface Status {
  queues: { proof_kind: string; pending: number; in_progress: number }[];
  total_proofs_completed: number;
  total_proofs_failed: number;
  uptime_seconds: number;
}

interface Codec<Message, Given = Partial<Message>> {
  encode(message: Given): Uint8Array;
  /** Throws if the bytes are not such a message. */
  decode(bytes: Uint8Array): Message;
}

const { root } = parse(SCHEMA, { keepCase: true });

const codec = <Message, Given extends object = Partial<Message>>(
  type: Type,
): Codec<Message, Given> => ({
  encode: (message) => type.encode(message).finish(),
  decode: (bytes) =>
    type.toObject(type.decode(bytes), { defaults: true, longs: Number }) as Message,
});

export const Submit = codec<Submit>(root.lookupType('Submit'));
export const Status = codec<Status>(root.lookupType('Status'));
export const ProveRequest = codec<{ submit: Submit | null }, { submit: Partial<Submit> }>(
  root.lookupType('ProveRequest'),
);
export const ProveResponse = codec<{ result: Result | null }, { result: Partial<Result> }>(
  root.lookupType('ProveResponse'),
);
