import { useMutation } from '@tanstack/react-query';
import { Fragment, useEffect, useId, type ReactElement, type ReactNode } from 'react';
import { inPageWords } from '../format/refusals';
import { Button } from './button';
import './dialog.css';
import { Notice } from './feedback';
import { createStore, useStore } from './store';
import { toast } from './toasts';

// It lives above the views, so that a row which scrolls away or changes cannot close it.
const current = createStore<ReactElement | null>(null);

let opened = 0;

export const openDialog = (dialog: ReactNode): void =>
  current.set(<Fragment key={++opened}>{dialog}</Fragment>);

export function DialogOutlet() {
  useEffect(() => () => current.set(null), []);
  return useStore(current);
}

const showModal = (dialog: HTMLDialogElement | null) => dialog?.showModal();

interface DialogProps {
  title: string;
  confirm: string;
  danger?: boolean;
  disabled?: boolean;
  /** Resolves to what to tell the operator. If it throws, the dialog stays open and says why. */
  onConfirm: () => Promise<string>;
  children: ReactNode;
}

export function Dialog({ title, confirm, danger, disabled, onConfirm, children }: DialogProps) {
  const heading = useId();
  const { mutate, isPending, error } = useMutation({ mutationFn: onConfirm });

  function submit(form: HTMLFormElement) {
    mutate(undefined, {
      onSuccess(message) {
        toast(message);
        form.closest('dialog')?.close();
      },
    });
  }

  return (
    <dialog
      ref={showModal}
      aria-labelledby={heading}
      onCancel={(event) => isPending && event.preventDefault()}
      onClose={() => current.set(null)}
    >
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          submit(event.currentTarget);
        }}
      >
        <h2 id={heading}>{title}</h2>
        {children}
        {error && <Notice tone="bad">{inPageWords(error.message)}</Notice>}
        <footer className="row">
          <Button
            disabled={isPending}
            onClick={(event) => event.currentTarget.closest('dialog')?.close()}
          >
            Cancel
          </Button>
          <Button
            type="submit"
            variant={danger ? 'danger' : 'primary'}
            disabled={isPending || disabled}
          >
            {confirm}
          </Button>
        </footer>
      </form>
    </dialog>
  );
}
