import type { OnProgress } from '@drover/backtest';

const CLEAR_LINE = '\r\x1b[K';

/** One line that rewrites itself on a terminal, and elsewhere a line for each stage. */
export function progressOn(write: (text: string) => void, terminal: boolean) {
  let current = '';
  const show: OnProgress = (stage, share) => {
    if (terminal) write(`${CLEAR_LINE}Replaying ${stage}… ${Math.round(share * 100)}%`);
    else if (stage !== current) write(`Replaying ${stage}…\n`);
    current = stage;
  };
  const end = () => {
    if (terminal) write(CLEAR_LINE);
  };
  return { show, end };
}
