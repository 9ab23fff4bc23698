import { CircleAlert, CircleCheck, X } from 'lucide-react';
import { IconButton } from './button';
import { createStore, useStore } from './store';
import './toasts.css';

interface Toast {
  id: number;
  tone: 'good' | 'bad';
  text: string;
}

const toasts = createStore<Toast[]>([]);
let lastId = 0;

const dismiss = (id: number) => toasts.set(toasts.get().filter((each) => each.id !== id));

/** Good news leaves by itself. A failure stays until it is dismissed. */
export function toast(text: string, tone: Toast['tone'] = 'good'): void {
  const id = ++lastId;
  // A failure that is repeated is shown once, and good news gives way to newer.
  const kept = toasts.get().filter((each) => each.tone === 'bad' && each.text !== text);
  toasts.set([...kept, { id, tone, text }]);
  if (tone === 'good') setTimeout(() => dismiss(id), 4000);
}

export function Toasts() {
  return (
    <div className="toasts" aria-live="polite">
      {useStore(toasts).map(({ id, tone, text }) => (
        <div key={id} className="toast" data-tone={tone}>
          {tone === 'good' ? <CircleCheck aria-hidden /> : <CircleAlert aria-hidden />}
          <span>{text}</span>
          <IconButton label="Dismiss" icon={X} onClick={() => dismiss(id)} />
        </div>
      ))}
    </div>
  );
}
