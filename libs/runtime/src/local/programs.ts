import { inPackage } from '@drover/config';
import { spawn, type SpawnOptions } from 'node:child_process';
import { delimiter } from 'node:path';
import which from 'which';

/** The program's path: on PATH, else where set-up puts programs, else in one of `alsoIn`. */
export function findProgram(name: string, alsoIn: string[] = []): string | undefined {
  const folders = [
    ...(process.env.PATH ?? '').split(delimiter),
    inPackage('.tools', 'bin'),
    ...alsoIn,
  ];
  // An empty entry would stand for the working folder.
  const path = folders.filter(Boolean).join(delimiter);
  return which.sync(name, { path, nothrow: true }) ?? undefined;
}

// Runs "$@", and sends it the signal named on stdin, or $0 once stdin ends. The kernel closes that
// pipe however the parent dies, signal 9 included.
const WATCHDOG = `
exec 9<&0
"$@" </dev/null 9<&- &
child=$!
{ while read -r signal; do kill -s "$signal" "$child"; done; kill -s "$0" "$child"; } <&9 3<&- &
listener=$!
wait "$child"
status=$?
kill "$listener" 2>/dev/null
exit "$status"
`;

interface WatchdogOptions extends Pick<SpawnOptions, 'cwd' | 'env' | 'uid' | 'gid'> {
  /** A descriptor for the program's stdout and stderr. Not a pipe, which would die with us. */
  output: number;
  /** A descriptor that the program keeps open for as long as it lives. */
  holds?: number;
  /** What the program is sent when this process dies. */
  orphanSignal?: Signal;
}

type Signal = 'TERM' | 'INT' | 'QUIT' | 'KILL' | 'STOP' | 'CONT';

export interface WatchedProcess {
  exited: Promise<void>;
  isRunning(): boolean;
  signal(signal: Signal): void;
}

/** Starts a program that cannot outlive this process, and that Ctrl-C does not reach. */
export function spawnWithWatchdog(command: string[], options: WatchdogOptions): WatchedProcess {
  const { output, holds = 'ignore', orphanSignal = 'TERM', ...rest } = options;
  const watchdog = spawn('/bin/sh', ['-c', WATCHDOG, orphanSignal, ...command], {
    ...rest,
    stdio: ['pipe', output, output, holds],
    detached: true,
  });
  // A signal can race with the program's own exit.
  watchdog.stdin?.on('error', () => undefined);

  let running = true;
  const exited = new Promise<void>((resolve) => {
    const end = () => {
      running = false;
      resolve();
    };
    watchdog.once('exit', end).once('error', end);
  });
  return {
    exited,
    isRunning: () => running,
    signal: (signal) => void watchdog.stdin?.write(`${signal}\n`),
  };
}
