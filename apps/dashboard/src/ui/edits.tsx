// What was typed and is not saved yet. It is held outside the views, so that leaving one loses nothing.
import { useEffect, useRef } from 'react';
import { Link, useLocation } from 'wouter';
import { Button } from './button';
import { Notice } from './feedback';
import { createStore, useStore, type Store } from './store';

/** The fields that were touched. The rest follow the server. */
type Edits<Key extends string> = Partial<Record<Key, string>>;

interface Kept {
  href: string;
  reminder: string;
  store: Store<Edits<string>>;
}

const KEPT: Kept[] = [];

/** Edits for the page at `href`. Every other page shows the reminder while there are any. */
export function keptEdits(href: string, reminder: string): Store<Edits<string>> {
  const store = createStore<Edits<string>>({});
  KEPT.push({ href, reminder, store });
  return store;
}

export function useEdits<Key extends string>(
  store: Store<Edits<string>>,
  savedText: (key: Key) => string,
) {
  const edits: Edits<Key> = useStore(store);
  const saving = useRef(0);
  const drop = (isDone: (key: string, text?: string) => boolean) =>
    store.set(Object.fromEntries(Object.entries(store.get()).filter((edit) => !isDone(...edit))));
  return {
    edits,
    textOf: (key: Key): string => edits[key] ?? savedText(key),
    type: (key: Key, text: string) => {
      // During a save, the saved text is about to change.
      if (text === savedText(key) && saving.current === 0) drop((other) => other === key);
      else store.set({ ...store.get(), [key]: text });
    },
    discard: () => store.set({}),
    /** What is typed while `send` runs stays, as does everything if it fails. */
    save: async (send: () => Promise<unknown>) => {
      saving.current++;
      await send().finally(() => saving.current--);
      drop((key, text) => text === edits[key as Key]);
    },
  };
}

const hasAny = (edits: Edits<string>) => Object.keys(edits).length > 0;

function askBeforeClosing(event: BeforeUnloadEvent) {
  if (KEPT.some(({ store }) => hasAny(store.get()))) event.preventDefault();
}

export function UnsavedEdits() {
  useEffect(() => {
    addEventListener('beforeunload', askBeforeClosing);
    return () => {
      removeEventListener('beforeunload', askBeforeClosing);
      // Whoever signs in next may be someone else.
      for (const { store } of KEPT) store.set({});
    };
  }, []);
  return KEPT.map((kept) => <Reminder key={kept.reminder} {...kept} />);
}

function Reminder({ href, reminder, store }: Kept) {
  const [location] = useLocation();
  if (!hasAny(useStore(store)) || location === href) return null;
  return (
    <Notice
      tone="warn"
      action={
        <Button small onClick={() => store.set({})}>
          Discard
        </Button>
      }
    >
      {reminder} <Link href={href}>Go back</Link>
    </Notice>
  );
}
