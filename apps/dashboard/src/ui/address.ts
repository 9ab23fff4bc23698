// What is being looked at is kept in the address, as in `#/fleet?search=4090`, so that Back, a
// reload and a link all show the same. wouter's own hook puts the query before the hash, where it
// would follow the reader to every other page.
import { useCallback, useSyncExternalStore } from 'react';

function current(): { path: string; query: string } {
  const [path = '', ...query] = location.hash.replace(/^#?\/?/, '/').split('?');
  return { path, query: query.join('?') };
}

function subscribe(listener: () => void) {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}

function go(path: string, query: string, how: 'pushState' | 'replaceState') {
  history[how](
    how === 'pushState' ? null : history.state,
    '',
    query ? `#${path}?${query}` : `#${path}`,
  );
  dispatchEvent(new HashChangeEvent('hashchange'));
}

const sectionOf = (path: string) => path.split('/')[1];

/** The tabs of one section share its query. */
function navigate(to: string) {
  const { path, query } = current();
  go(to, sectionOf(to) === sectionOf(path) ? query : '', 'pushState');
}

/** For wouter's `Router`. */
export function useAddress(): [string, typeof navigate] {
  return [useSyncExternalStore(subscribe, () => current().path), navigate];
}
useAddress.hrefs = (href: string) => `#${href}`;

/** Like `useState`. The fallback is left out of the address, and a change adds no step to Back. */
export function useParam(name: string, fallback = ''): [string, (value: string) => void] {
  const given = useSyncExternalStore(subscribe, () =>
    new URLSearchParams(current().query).get(name),
  );
  const set = useCallback(
    (value: string) => {
      const { path, query } = current();
      const params = new URLSearchParams(query);
      if (value === fallback) params.delete(name);
      else params.set(name, value);
      go(path, params.toString(), 'replaceState');
    },
    [name, fallback],
  );
  return [given ?? fallback, set];
}

/** The same for one of a few values. Anything else in the address reads as the fallback. */
export function useChoiceParam<T extends string>(
  name: string,
  options: readonly (T | { value: T })[],
  fallback: NoInfer<T>,
): [T, (value: T) => void] {
  const [given, set] = useParam(name, fallback);
  const values = options.map((option) => (typeof option === 'string' ? option : option.value));
  return [values.find((value) => value === given) ?? fallback, set];
}
