import { spawn, type SpawnOptions } from 'node:child_process';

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

export interface TetherOptions extends Pick<SpawnOptions, 'cwd' | 'env' | 'uid' | 'gid'> {
  /** A descriptor for the program's stdout and stderr. Not a pipe, which would die with us. */
  output: number;
  /** A descriptor that the program keeps open for as long as it lives. */
  holds?: number;
  /** What the program is sent when this process dies. */
  farewell?: Signal;
}

type Signal = 'TERM' | 'INT' | 'QUIT' | 'KILL' | 'STOP' | 'CONT';

export interface TetheredProcess {
  exited: Promise<void>;
  isRunning(): boolean;
  signal(signal: Signal): void;
}

/** Starts a program that cannot outlive this process, and that Ctrl-C does not reach. */
export function spawnTethered(command: string[], options: TetherOptions): TetheredProcess {
  const { output, holds = 'ignore', farewell = 'TERM', ...rest } = options;
  const watchdog = spawn('/bin/sh', ['-c', WATCHDOG, farewell, ...command], {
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
