import { backOff } from '@drover/fleet';
import { CircleAlert, CircleCheck, Hourglass, X } from 'lucide-react';
import { IconButton } from './button';
import { createStore, useStore } from './store';
import './toasts.css';

const ICONS = { good: CircleCheck, info: Hourglass, bad: CircleAlert };
const READING_MS = 4000;

interface News {
  /** `info` is for what was asked, and has not happened yet. */
  tone: keyof typeof ICONS;
  text: string;
}

/** A command that was accepted, and how to learn what came of it. `open` means: look again. */
export interface Asked {
  asked: string;
  look: () => Promise<News & { open?: boolean }>;
}

/** Plain text is for what is already done. */
export type Outcome = string | Asked;

const toasts = createStore<News[]>([]);
const watched = new Set<Asked>();

const dismiss = (news: News) => toasts.set(toasts.get().filter((each) => each !== news));

/** Good news leaves by itself. Anything else stays until it is settled or dismissed. */
export function toast(text: string, tone: News['tone'] = 'good'): News {
  const news = { tone, text };
  // What is repeated is shown once, and good news gives way to newer.
  const kept = toasts.get().filter((each) => each.tone !== 'good' && each.text !== text);
  toasts.set([...kept, news]);
  if (tone === 'good') setTimeout(dismiss, READING_MS, news);
  return news;
}

export function report(outcome: Outcome): void {
  if (typeof outcome === 'string') toast(outcome);
  else void watch(outcome);
}

async function watch(outcome: Asked): Promise<void> {
  let shown = toast(outcome.asked, 'info');
  watched.add(outcome);
  for (let looks = 1; watched.has(outcome); looks++) {
    // While Drover is away, the last news stands.
    const news = await outcome.look().catch(() => ({ ...shown, open: true }));
    if (!watched.has(outcome)) return;
    if (news.text !== shown.text) {
      dismiss(shown);
      shown = toast(news.text, news.tone);
    }
    if (!news.open) watched.delete(outcome);
    await new Promise((resolve) => setTimeout(resolve, backOff(looks, 500, 4000)));
  }
}

/** Those with this text are out of date, and leave once there has been time to read them. */
export function expireToasts(text: string): void {
  for (const news of toasts.get()) if (news.text === text) setTimeout(dismiss, READING_MS, news);
}

export function clearToasts(): void {
  watched.clear();
  toasts.set([]);
}

export function Toasts() {
  return (
    <div className="toasts" role="region" aria-label="Outcomes" aria-live="polite">
      {useStore(toasts).map((news) => {
        const Icon = ICONS[news.tone];
        return (
          <div key={news.text} className="toast" data-tone={news.tone}>
            <Icon aria-hidden />
            <span className="prose">{news.text}</span>
            <IconButton label="Dismiss" icon={X} onClick={() => dismiss(news)} />
          </div>
        );
      })}
    </div>
  );
}
