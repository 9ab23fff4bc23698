import { CircleAlert, Info, TriangleAlert, type LucideIcon } from 'lucide-react';
import { createContext, use, type ReactNode } from 'react';
import { Button } from './button';
import './feedback.css';

export function Empty(props: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <props.icon aria-hidden />
      <strong>{props.title}</strong>
      {props.children && <p className="muted">{props.children}</p>}
    </div>
  );
}

const NOTICE_ICONS = { info: Info, warn: TriangleAlert, bad: CircleAlert };

export function Notice(props: {
  tone: keyof typeof NOTICE_ICONS;
  action?: ReactNode;
  children: ReactNode;
}) {
  const Icon = NOTICE_ICONS[props.tone];
  return (
    <div className="notice" data-tone={props.tone} role={props.tone === 'bad' ? 'alert' : 'status'}>
      <Icon aria-hidden />
      <div className="prose">{props.children}</div>
      {props.action}
    </div>
  );
}

interface Query<T> {
  data: T | undefined;
  error: Error | null;
  refetch: () => Promise<unknown>;
}

/** True while a banner says that the whole page is out of date, so that no part repeats it. */
export const AllOutOfDate = createContext(false);

/** Shows a query's data. If a refresh fails, what was loaded before stays, and is called old. */
export function Loaded<T>(props: { query: Query<T>; children: (data: T) => ReactNode }) {
  const { data, error, refetch } = props.query;
  const isSaid = use(AllOutOfDate);
  const again = (
    <Button small onClick={() => void refetch()}>
      Try again
    </Button>
  );
  if (data !== undefined) {
    return (
      <>
        {error && !isSaid && (
          <Notice tone="warn" action={again}>
            <strong>This is out of date.</strong> {error.message}
          </Notice>
        )}
        {props.children(data)}
      </>
    );
  }
  if (!error) return <div className="loading" role="progressbar" aria-label="Loading" />;
  return (
    <div className="empty" role="alert">
      <CircleAlert aria-hidden />
      <strong>This could not be loaded</strong>
      <p className="muted">{error.message}</p>
      {again}
    </div>
  );
}
