import { ApiError, createClient, type Client } from '@drover/api';
import { hasRole, type Role } from '@drover/fleet';
import { createStore, useStore } from '../ui/store';
import { cache } from './cache';

export type Session =
  | { status: 'checking' }
  | { status: 'out'; problem?: string }
  | { status: 'in'; name: string; role: Role };

const STORED_TOKEN = 'drover.token';
const RETRY_MS = 2000;

export const session = createStore<Session>({ status: 'checking' });

// The page's own folder, so that a proxy may serve Drover under a path.
const url = new URL('.', location.href).href;
let client = createClient({ url });
let retry: number | undefined;

export const api = (): Client => client;

/** Whether the token may do what takes this role. */
export function useRole(needed: Role): boolean {
  const current = useStore(session);
  return current.status === 'in' && hasRole(current.role, needed);
}

/** Signs in by the link's token, or by the last one that worked. */
export function restoreSession(): void {
  const token = takeTokenFromLink() ?? localStorage.getItem(STORED_TOKEN);
  if (token) void signIn(token);
  else session.set({ status: 'out' });

  addEventListener('hashchange', () => {
    const linked = takeTokenFromLink();
    if (!linked) return;
    session.set({ status: 'checking' });
    void signIn(linked);
  });
}

function takeTokenFromLink(): string | null {
  if (!location.hash.startsWith('#token=')) return null;
  const token = tokenIn(location.hash);
  history.replaceState(null, '', `${location.pathname}#/`);
  return token;
}

/** People paste the whole link as often as the token. */
export function tokenIn(pasted: string): string {
  const [, linked] = pasted.trim().split('#token=');
  if (linked === undefined) return pasted.trim();
  return new URLSearchParams(`token=${linked.replaceAll('+', '%2B')}`).get('token') ?? '';
}

export async function signIn(token: string): Promise<void> {
  clearTimeout(retry);
  // A character that a header cannot carry would otherwise look like an outage.
  const candidate = createClient({ url, token: token.replace(/[^ -~]/g, '?') });
  try {
    const { name, role } = await candidate.whoami();
    client = candidate;
    cache.clear();
    localStorage.setItem(STORED_TOKEN, token);
    session.set({ status: 'in', name, role });
  } catch (error) {
    const isRefused = error instanceof ApiError && [401, 403].includes(error.status);
    const problem = isRefused
      ? 'Drover does not know this token.'
      : `${(error as Error).message} Trying again…`;
    session.set({ status: 'out', problem });
    if (!isRefused) retry = window.setTimeout(() => void signIn(token), RETRY_MS);
  }
}

export function signOut(problem?: string): void {
  localStorage.removeItem(STORED_TOKEN);
  client = createClient({ url });
  session.set({ status: 'out', problem });
  cache.clear();
}
