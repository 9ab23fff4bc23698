/** The gRPC statuses that Drover sends or tells apart. */
export const CODE = {
  ok: 0,
  invalid_argument: 3,
  deadline_exceeded: 4,
  resource_exhausted: 8,
  failed_precondition: 9,
  unimplemented: 12,
  internal: 13,
  unavailable: 14,
} as const;

/** A call's end, other than with a message. */
export class GrpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

const UNIT_MS = { H: 3_600_000, M: 60_000, S: 1000, m: 1, u: 1e-3, n: 1e-6 };

/** The header `grpc-timeout` in milliseconds, or null if there is none. */
export function timeoutOf(header: string | string[] | undefined): number | null {
  if (header === undefined) return null;
  const [, amount, unit] = /^(\d{1,8})([HMSmun])$/.exec(String(header)) ?? [];
  if (unit) return Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  throw new GrpcError(CODE.invalid_argument, 'The header grpc-timeout is malformed.');
}

/** A flag for compression, and the message's length in four bytes. */
const PREFIX_BYTES = 5;

export function prefixFor(length: number): Buffer {
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(length, 1);
  return prefix;
}

export const frame = (message: Uint8Array): Buffer =>
  Buffer.concat([prefixFor(message.length), message]);

/** Takes the one message of a unary call out of its stream, a chunk at a time. */
export class Unframer {
  private prefix = Buffer.alloc(0);
  private received = 0;
  /** The message's, once the prefix is in. */
  length: number | null = null;

  constructor(private readonly mostBytes: number) {}

  /** The part of the chunk that belongs to the message. */
  take(chunk: Buffer): Buffer {
    const missing = PREFIX_BYTES - this.prefix.length;
    if (missing > 0) this.readPrefix(chunk.subarray(0, missing));
    const part = chunk.subarray(missing);
    this.received += part.length;
    if (this.received > (this.length ?? 0)) throw malformed('The call has more than one message.');
    return part;
  }

  end(): void {
    if (this.length === null) throw malformed('The call ended before its message began.');
    if (this.received === this.length) return;
    throw malformed(`The message was cut off after ${this.received} of its ${this.length} bytes.`);
  }

  private readPrefix(more: Buffer): void {
    this.prefix = Buffer.concat([this.prefix, more]);
    if (this.prefix.length < PREFIX_BYTES) return;
    const [flag, length] = [this.prefix.readUInt8(), this.prefix.readUInt32BE(1)];
    if (flag === 1) throw new GrpcError(CODE.unimplemented, 'Compressed messages are not taken.');
    if (flag !== 0) throw malformed('The body is not a gRPC message.');
    if (length > this.mostBytes) {
      const message = `The message has ${length} bytes, and the limit is ${this.mostBytes}.`;
      throw new GrpcError(CODE.resource_exhausted, message);
    }
    this.length = length;
  }
}

/** The same for a body that is in memory. */
export function unframe(body: Buffer): Buffer {
  const unframer = new Unframer(Infinity);
  const message = unframer.take(body);
  unframer.end();
  return message;
}

const malformed = (message: string) => new GrpcError(CODE.invalid_argument, message);
