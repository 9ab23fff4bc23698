import type { Route } from '@drover/api';
import { Failure } from './failure';

const LONGEST_PATH_SHOWN = 200;

/** Why no route took a request: a wrong method, a parameter left out, or an unknown path. */
export function unrouted(routes: Route[], method: string, url: string): Failure {
  const [path = ''] = url.split('?', 1);
  const shown = path.slice(0, LONGEST_PATH_SHOWN);
  const here = routes.filter((route) => fits(route.path, path));
  if (here.length === 0) return new Failure(404, `There is no route ${shown} on this port.`);

  const meant = here.find((route) => route.method === method);
  if (meant) {
    const [name] = Object.keys(meant.params?.shape ?? {});
    return new Failure(400, `${name ?? 'path'}: is missing or too long in ${meant.path}`);
  }
  const allow = here.map((route) => route.method).join(', ');
  return new Failure(405, `${shown} takes ${allow}, not ${method}.`, {}, { allow });
}

function fits(template: string, path: string): boolean {
  const [wanted, given] = [template.split('/'), path.split('/')];
  return (
    wanted.length === given.length &&
    wanted.every((segment, index) => segment.startsWith('{') || segment === given[index])
  );
}
