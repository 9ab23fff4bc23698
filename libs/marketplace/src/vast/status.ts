/** The fields in which vast.ai says how a rental is doing. */
type Status = Record<
  'actual_status' | 'intended_status' | 'cur_state' | 'next_state' | 'status_msg',
  string | null
>;

/** In a booting rental's status_msg, these mean that its container will never start. */
const FATAL_MESSAGES = [
  ['manifest unknown', 'launch'],
  ['unauthorized', 'launch'],
  ['pull access denied', 'launch'],
  ['oci runtime create failed', 'machine'],
  ['no space left on device', 'machine'],
  ['unexpected eof', 'machine'],
  ['failed to pull image', 'machine'],
  ['error response from daemon', 'machine'],
] as const;

/** One word for how a rental is doing, from vast.ai's four. */
export function statusOf(rental: Status): string {
  const wanted = [rental.cur_state, rental.next_state, rental.intended_status];
  // A lost bid stops all three, so only `offline` tells a dead host from it.
  const saysMore = rental.actual_status === 'exited' || rental.actual_status === 'offline';
  if (!saysMore && wanted.every((state) => state === 'stopped')) return 'stopped';
  return rental.actual_status ?? 'created';
}

export const showsRunning = ({ actual_status }: Status): boolean => actual_status === 'running';

export const showsStopped = (rental: Status): boolean =>
  ['exited', 'stopped', 'offline'].includes(statusOf(rental));

/** Its host has missed one report to vast.ai. */
export const showsUnknown = (rental: Status): boolean => statusOf(rental) === 'unknown';

/** Where it is not certain that the GPU is free of charge, it counts as running. */
export function billedAs(rental: Status): 'loading' | 'running' | 'stopped' | 'offline' {
  const status = statusOf(rental);
  if (status === 'created' || status === 'loading') return 'loading';
  if (status === 'offline') return 'offline';
  const isStopped = status === 'stopped' || (status === 'exited' && rental.cur_state === 'stopped');
  return isStopped ? 'stopped' : 'running';
}

/** Why its container will never start, and whose fault that is, or null. */
export function startFailure(rental: Status) {
  if (showsRunning(rental)) return null;
  const message = rental.status_msg?.toLowerCase();
  const fatal = FATAL_MESSAGES.find(([fragment]) => message?.includes(fragment));
  // The message is the host's text, and a reason reaches the agent. Only our fragment is quoted.
  return fatal ? { reason: `its container cannot start: ${fatal[0]}`, fault: fatal[1] } : null;
}
