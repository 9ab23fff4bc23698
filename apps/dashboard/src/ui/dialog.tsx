import { useMutation } from '@tanstack/react-query';
import { Fragment, useEffect, useId, useRef, type ReactElement, type ReactNode } from 'react';
import { inPageWords } from '../format/refusals';
import { Button } from './button';
import './dialog.css';
import { Notice } from './feedback';
import { LinkedText } from './linked-text';
import { createStore, useStore } from './store';
import { report, toast, type Outcome } from './toasts';

// It lives above the views, so that a row which scrolls away or changes cannot close it.
const current = createStore<ReactElement | null>(null);

/** An open dialog has an entry in the history, so that Back closes it and leaves the page. */
const ENTRY = 'dialog';

let opened = 0;

export function openDialog(dialog: ReactNode): void {
  if (history.state !== ENTRY) history.pushState(ENTRY, '');
  current.set(<Fragment key={++opened}>{dialog}</Fragment>);
}

function remove() {
  // Only closing gives the focus back.
  document.querySelector('dialog')?.close();
  current.set(null);
}

export function DialogOutlet() {
  useEffect(() => {
    addEventListener('popstate', remove);
    addEventListener('hashchange', remove);
    return () => {
      removeEventListener('popstate', remove);
      removeEventListener('hashchange', remove);
      current.set(null);
    };
  }, []);
  return useStore(current);
}

interface DialogProps {
  title: string;
  confirm: string;
  danger?: boolean;
  disabled?: boolean;
  /** Resolves to what to tell the operator. If it throws, the dialog stays open and says why. */
  onConfirm: () => Promise<Outcome>;
  children: ReactNode;
}

/** It may be closed while it waits for the answer, which then comes as a toast. */
export function Dialog({ title, confirm, danger, disabled, onConfirm, children }: DialogProps) {
  const heading = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  const { mutate, isPending, error } = useMutation({
    mutationFn: onConfirm,
    onSuccess(outcome) {
      report(outcome);
      dialog.current?.close();
    },
    onError({ message }) {
      if (!dialog.current?.open) toast(inPageWords(message), 'bad');
    },
  });

  return (
    <dialog
      ref={dialog}
      aria-labelledby={heading}
      onClose={() => (history.state === ENTRY ? history.back() : remove())}
    >
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (!isPending) mutate();
        }}
      >
        <h2 id={heading}>{title}</h2>
        {children}
        {error && (
          <Notice tone="bad">
            <LinkedText text={inPageWords(error.message)} />
          </Notice>
        )}
        {isPending && <Notice tone="info">Asked. Closing this does not take it back.</Notice>}
        <footer className="row">
          <Button onClick={() => dialog.current?.close()}>{isPending ? 'Close' : 'Cancel'}</Button>
          {/* A button that is disabled outright loses the keyboard's focus. */}
          <Button
            type="submit"
            variant={danger ? 'danger' : 'primary'}
            disabled={disabled}
            aria-disabled={isPending}
          >
            {confirm}
          </Button>
        </footer>
      </form>
    </dialog>
  );
}
