import { isDivergence, type RouteName } from '@drover/api';
import { createStore } from '../ui/store';
import { cache, refresh, refreshAll } from './cache';
import { api, signOut } from './session';
import { isTransition, type Transition } from './transitions';

export const connection = createStore<'connecting' | 'live' | 'lost'>('connecting');
export const recentTransitions = createStore<readonly Transition[]>([]);

const TRANSITIONS_KEPT = 2000;
const FRAME_MS = 16;

/** What an event can change, by the middle word of its type. Every event may change the overview. */
const ROUTES_CHANGED: Partial<Record<string, RouteName[]>> = {
  instance: ['fleet', 'instance', 'events', 'machines', 'rollout', 'thread', 'actions'],
  settings: ['config', 'fleet', 'objective', 'offers', 'rollout', 'thread'],
  rollout: ['rollout', 'thread'],
  token: ['tokens', 'thread'],
  runbook: ['runbook'],
  machine: ['machines', 'offers', 'thread'],
  note: ['machines', 'notes', 'offers'],
  alert: ['alerts', 'rollout', 'thread'],
  action: ['actions', 'runs', 'thread'],
  instruction: ['instructions', 'thread'],
};

/**
 * Keeps the cache up with the event stream, until the function that it returns is called. A hidden
 * tab hangs up, because a browser allows only six connections to one server.
 */
export function stayLive(): () => void {
  let following: AbortController | undefined;
  function adjust() {
    following?.abort();
    following = new AbortController();
    if (!document.hidden) void followEvents(following.signal);
  }
  adjust();
  document.addEventListener('visibilitychange', adjust);
  return () => {
    document.removeEventListener('visibilitychange', adjust);
    following?.abort();
  };
}

async function followEvents(signal: AbortSignal): Promise<void> {
  connection.set('connecting');
  recentTransitions.set([]);
  const unshown: Transition[] = [];
  const show = () =>
    recentTransitions.set(
      [...recentTransitions.get(), ...unshown.splice(0)].slice(-TRANSITIONS_KEPT),
    );

  function onConnection(connected: boolean) {
    connection.set(connected ? 'live' : 'lost');
    if (connected) refreshAll();
  }

  try {
    for await (const event of api().follow({ signal, onConnection })) {
      if (isDivergence(event)) {
        unshown.length = 0;
        recentTransitions.set([]);
        // Answers about the past are never fetched again, and the past has changed.
        cache.removeQueries({ predicate: (query) => query.isStatic() });
        refreshAll();
      }
      // A burst is drawn once.
      if (isTransition(event) && unshown.push(event) === 1) setTimeout(show, FRAME_MS);
      refresh('overview');
      ROUTES_CHANGED[event.type.split('.')[1] ?? '']?.forEach(refresh);
    }
  } catch {
    if (!signal.aborted) signOut('You were signed out: Drover no longer accepts your token.');
  }
}
