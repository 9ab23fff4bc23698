import {
  Bot,
  Gauge,
  ListChecks,
  LogOut,
  Receipt,
  ScrollText,
  Server,
  Settings2,
  Store,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { connection } from '../api/live';
import { useApi } from '../api/queries';
import { session, signOut, useIsDemo } from '../api/session';
import { dotted } from '../format/words';
import { IconButton } from '../ui/button';
import { Badge, Count, Dot } from '../ui/indicators';
import { useStore } from '../ui/store';
import { ThemeButton } from './theme';

const SECTIONS = [
  { path: '', label: 'Overview', icon: Gauge },
  { path: 'fleet', label: 'Fleet', icon: Server },
  { path: 'jobs', label: 'Jobs', icon: ListChecks },
  { path: 'offers', label: 'Offers', icon: Store },
  { path: 'agent', label: 'Agent', icon: Bot },
  { path: 'costs', label: 'Costs', icon: Receipt },
  { path: 'settings', label: 'Settings', icon: Settings2 },
  { path: 'log', label: 'Log', icon: ScrollText },
];

const CONNECTIONS = {
  connecting: { tone: 'neutral', label: 'Connecting' },
  live: { tone: 'good', label: 'Live' },
  lost: { tone: 'warn', label: 'Offline' },
} as const;

export function Sidebar() {
  const [location] = useLocation();
  const current = location.split('/')[1]?.replace(/^instances$/, 'fleet');
  const { tone, label } = CONNECTIONS[useStore(connection)];
  const who = useStore(session);
  const { data } = useApi('overview');
  const counts: Record<string, ReactNode> = data
    ? {
        fleet: <Count tone="bad" count={data.states.killed} of="killed but still billing" />,
        agent: <Count count={data.open_alerts + data.pending_actions} of="waiting for you" />,
      }
    : {};

  return (
    <header className="sidebar">
      <Brand />
      <nav aria-label="Sections">
        {SECTIONS.map(({ path, label, icon: Icon }) => (
          <Link key={path} href={`/${path}`} aria-current={path === current ? 'page' : undefined}>
            <Icon aria-hidden />
            {label}
            {counts[path]}
          </Link>
        ))}
      </nav>
      {who.status === 'in' && who.name !== 'admin' && (
        <Badge title={`Signed in as ${who.name}`}>
          {dotted(
            who.name !== who.role && who.name,
            who.role === 'viewer' ? 'Read-only' : who.role,
          )}
        </Badge>
      )}
      <div className="sidebar-foot">
        <span className="row muted" role="status" aria-label="Connection">
          <Dot tone={tone} />
          {label}
        </span>
        <ThemeButton />
        <IconButton label="Sign out" icon={LogOut} onClick={() => signOut()} />
      </div>
    </header>
  );
}

export function Brand() {
  return (
    <div className="brand">
      <img src="logo.svg" alt="" width={24} height={24} />
      Drover
      {useIsDemo() && <Badge tone="info">Demo</Badge>}
    </div>
  );
}
