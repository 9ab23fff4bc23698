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
