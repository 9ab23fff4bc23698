export interface Progress {
  /** With no total, only the count is shown. */
  show: (stage: string, done: number, total?: number) => void;
  /** A line that stays. */
  note: (text: string) => void;
}

const CLEAR_LINE = '\r\x1b[K';

/** On standard error: one line that rewrites itself on a terminal, and elsewhere a few lines. */
export async function withProgress<T>(work: (progress: Progress) => T | Promise<T>): Promise<T> {
  const { stderr } = process;
  const clear = stderr.isTTY ? CLEAR_LINE : '';
  const everyMs = stderr.isTTY ? 100 : 5000;
  let shown = { stage: '', at: 0 };
  try {
    return await work({
      show(stage, done, total) {
        if (stage === shown.stage && performance.now() - shown.at < everyMs) return;
        shown = { stage, at: performance.now() };
        const figure = total ? `${Math.min(100, Math.floor((100 * done) / total))}%` : done;
        stderr.write(`${clear}${stage}… ${figure}${stderr.isTTY ? '' : '\n'}`);
      },
      note: (text) => void stderr.write(`${clear}${text}\n`),
    });
  } finally {
    stderr.write(clear);
  }
}
