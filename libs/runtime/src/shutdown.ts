type Cleanup = () => unknown;

/** A stop that hangs must not keep a container or a terminal waiting for ever. */
const LONGEST_STOP_MS = 25_000;

/** For a command that runs until it is told to stop: what else ends it, and what it closes then. */
export class Shutdown {
  private readonly cleanups: Cleanup[] = [];
  private readonly triggers: Promise<unknown>[] = [];

  /** Runs at the end, before everything that was deferred earlier. */
  defer(cleanup: Cleanup): void {
    this.cleanups.unshift(cleanup);
  }

  /** The command ends if this does, and fails if this fails. */
  triggerOn(trigger: Promise<unknown>): void {
    trigger.catch(() => undefined);
    this.triggers.push(trigger);
  }

  /** Starts, waits for a signal or a failure, and takes everything down again in reverse. */
  static async manage(start: (shutdown: Shutdown) => Promise<void>): Promise<void> {
    const shutdown = new Shutdown();
    const signalled = nextSignal();
    try {
      const running = start(shutdown).then(() => Promise.race([signalled, ...shutdown.triggers]));
      await Promise.race([signalled, running]);
    } finally {
      setTimeout(() => process.exit(1), LONGEST_STOP_MS).unref();
      for (let cleanup; (cleanup = shutdown.cleanups.shift());) await cleanup();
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
