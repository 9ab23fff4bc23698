export const EXIT = {
  failed: 1,
  usage: 2,
  unreachable: 3,
  unauthorized: 4,
  not_found: 5,
  refused: 6,
  not_confirmed: 7,
} as const;

/** Ends a command with one line, and an exit code that a script can tell from the others. */
export class Failure extends Error {
  constructor(
    readonly kind: keyof typeof EXIT,
    message: string,
  ) {
    super(message);
  }
}
