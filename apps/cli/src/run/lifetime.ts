type Cleanup = () => unknown;

/** A stop that hangs must not keep a container or a terminal waiting for ever. */
const LONGEST_STOP_MS = 25_000;

/** The life of a command that runs until it is told to stop. */
export class Lifetime {
  private readonly cleanups: Cleanup[] = [];
  private readonly vitals: Promise<unknown>[] = [];

  /** Runs at the end, before everything that was deferred earlier. */
  defer(cleanup: Cleanup): void {
    this.cleanups.unshift(cleanup);
  }

  /** The command ends if this does, and fails if this fails. */
  dependOn(vital: Promise<unknown>): void {
    vital.catch(() => undefined);
    this.vitals.push(vital);
  }

  /** Starts, waits for a signal or a failure, and takes everything down again in reverse. */
  static async run(start: (lifetime: Lifetime) => Promise<void>): Promise<void> {
    const lifetime = new Lifetime();
    const signalled = nextSignal();
    try {
      const living = start(lifetime).then(() => Promise.race([signalled, ...lifetime.vitals]));
      await Promise.race([signalled, living]);
    } finally {
      setTimeout(() => process.exit(1), LONGEST_STOP_MS).unref();
      for (let cleanup; (cleanup = lifetime.cleanups.shift());) await cleanup();
    }
    // A start that the signal interrupted may still be waiting for something.
    process.exit(0);
  }
}

function nextSignal(): Promise<void> {
  return new Promise((resolve) => {
    // They stay installed: npm passes on a Ctrl-C that the terminal has already delivered.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => resolve());
  });
}
