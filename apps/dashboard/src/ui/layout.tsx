import { useId, type ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { plural, UNKNOWN } from '../format/figures';
import './layout.css';

interface Titled {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, about, actions, children }: Titled & { about?: ReactNode }) {
  return (
    <div className="stack">
      <title>{`${title} · Drover`}</title>
      <header className="page-header">
        <h1>{title}</h1>
        {actions && <div className="row">{actions}</div>}
        {about && <div className="page-about row muted">{about}</div>}
      </header>
      {children}
    </div>
  );
}

/** A `flush` card has no padding, for tables and lists that reach its edges. */
export function Card(props: Titled & { unit?: string; flush?: boolean }) {
  const { title, unit, actions, flush, children } = props;
  const heading = useId();
  return (
    <section className="card" aria-labelledby={heading}>
      <header>
        <div className="row">
          <h2 id={heading}>{title}</h2>
          {unit && <span className="muted small">{unit}</span>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      <div className={flush ? 'card-flush' : 'card-body stack'}>{children}</div>
    </section>
  );
}

/** A card that is headed by its controls. */
export function Panel(props: { label: string; toolbar: ReactNode; children: ReactNode }) {
  return (
    <section className="card" aria-label={props.label}>
      <header className="toolbar">{props.toolbar}</header>
      <div className="card-flush">{props.children}</div>
    </section>
  );
}

export interface Tab {
  href: string;
  label: string;
  badge?: ReactNode;
}

export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }) {
  const [location] = useLocation();
  // The first tab's address begins every other's.
  const current = tabs.findLast(({ href }) => location.startsWith(href))?.href;
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map(({ href, label, badge }) => (
        <Link key={href} href={href} aria-current={href === current ? 'page' : undefined}>
          {label}
          {badge}
        </Link>
      ))}
    </nav>
  );
}

export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(facts).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value ?? UNKNOWN}</dd>
        </div>
      ))}
    </dl>
  );
}

/** A row of a list, in `<ul className="items">`. */
export function Item(props: {
  lead?: ReactNode;
  meta?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}) {
  return (
    <li className="item">
      {props.lead && <div className="item-lead">{props.lead}</div>}
      <div className="item-text">
        <div className="prose">{props.children}</div>
        {props.meta && <div className="muted small">{props.meta}</div>}
      </div>
      {props.actions && <div className="row">{props.actions}</div>}
    </li>
  );
}

/** The last row of a list that was cut short. */
export function More({ count, noun, href }: { count: number; noun: string; href: string }) {
  if (count <= 0) return null;
  return (
    <Item>
      <Link href={href}>{plural(count, noun)}</Link>
    </Item>
  );
}
