import type { Client, ReplyOf } from '@drover/api';
import { hasRole, type Role } from '@drover/fleet';
import { createStore, useStore } from '../ui/store';
import { clearToasts } from '../ui/toasts';
import { cache } from './cache';
import { connect, isRefusal } from './client';

export type Session =
  | { status: 'checking' }
  | { status: 'out'; problem?: string }
  | ({ status: 'in' } & ReplyOf<'whoami'>);

const STORED_TOKEN = 'drover.token';
const RETRY_MS = 2000;

export const session = createStore<Session>({ status: 'checking' });

let client = connect();
/** The token in use or on trial. An answer about any other has come too late. */
let wanted: string | null = null;
let retry: number | undefined;

export const api = (): Client => client;

/** Whether the token may do what takes this role. */
export function useRole(needed: Role): boolean {
  const current = useStore(session);
  return current.status === 'in' && hasRole(current.role, needed);
}

export function useIsDemo(): boolean {
  const current = useStore(session);
  return current.status === 'in' && current.demo;
}

/** Signs in by the link's token, or by the last one that worked. All tabs share that one. */
export function restoreSession(): void {
  switchTo(takeTokenFromLink() ?? localStorage.getItem(STORED_TOKEN));

  addEventListener('hashchange', () => {
    const linked = takeTokenFromLink();
    if (linked) switchTo(linked);
  });
  function followOtherTabs() {
    const stored = localStorage.getItem(STORED_TOKEN);
    if (stored !== wanted) switchTo(stored);
  }
  addEventListener('storage', ({ key }) => {
    if (key === null || key === STORED_TOKEN) followOtherTabs();
  });
  // A page that Back brings out of the browser's memory has heard of no change.
  addEventListener('pageshow', ({ persisted }) => {
    if (persisted) followOtherTabs();
  });
}

function switchTo(token: string | null): void {
  leave({ status: token ? 'checking' : 'out' });
  if (token) void signIn(token);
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
  wanted = token;
  // A character that a header cannot carry would otherwise look like an outage.
  const candidate = connect(token.replace(/[^ -~]/g, '?'));
  try {
    const who = await candidate.whoami();
    if (wanted !== token) return;
    client = candidate;
    cache.clear();
    clearToasts();
    localStorage.setItem(STORED_TOKEN, token);
    session.set({ status: 'in', ...who });
  } catch (error) {
    if (wanted !== token) return;
    if (isRefusal(error) && error.status === 401) {
      signOut(error.message);
      return;
    }
    // While the form shows, a reload must not sign in as someone else.
    if (localStorage.getItem(STORED_TOKEN) !== token) localStorage.removeItem(STORED_TOKEN);
    session.set({ status: 'out', problem: `${(error as Error).message} Trying again…` });
    retry = window.setTimeout(() => void signIn(token), RETRY_MS);
  }
}

export function signOut(problem?: string): void {
  localStorage.removeItem(STORED_TOKEN);
  leave({ status: 'out', problem });
}

function leave(next: Session): void {
  clearTimeout(retry);
  wanted = null;
  client = connect();
  session.set(next);
  cache.clear();
  clearToasts();
}
