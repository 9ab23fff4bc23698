import { OPERATOR_ROUTES, WORKER_ROUTES } from '@drover/api';
import { dispatcher } from '@drover/dispatcher';
import { notifier } from '@drover/notifier';
import { provisioner } from '@drover/provisioner';
import fc from 'fast-check';
import { ADMIN, call, JOIN, startGateway } from './testing/gateway';

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const RUNS = Number(process.env.FUZZ_RUNS ?? 12);

const AWKWARD = [
  ...[0, 1, 2, -1, 1.5, 60, 1e9, 2 ** 31, 2 ** 53 - 1, 2 ** 64, 1e308, 5e-324, true, false, null],
  ...['', ' ', '1', '9007199254740991', '*', '>', 'a.b', '../..', '%', '\0', '\ud800', '🐑'],
  ...['__proto__', 'constructor', 'csv', 'day', 'pending', 'cleared', 'C.1', 'x'.repeat(300)],
  ...['0000-01-01', '1969-12-31T23:59:59Z', '2020-01-01', '9999-12-31T23:59:59+23:59'],
];

let drover, uuid;
beforeAll(async () => {
  drover = await startGateway([dispatcher, notifier, provisioner]);
  uuid = await drover.boot('fuzzed');
});
afterAll(() => drover.stop());

/** Mostly values that the field's schema takes, so that requests get past the first check. */
function valuesFor(schema) {
  const all = [uuid, ...AWKWARD];
  const taken = all.filter((value) => schema.safeParse(value).success);
  return fc.oneof(
    { weight: 8, arbitrary: fc.constantFrom(...(taken.length > 0 ? taken : [undefined])) },
    { weight: 1, arbitrary: fc.constantFrom(undefined, ...all) },
    { weight: 1, arbitrary: fc.jsonValue({ maxDepth: 3 }) },
  );
}

/** Each optional field is left out two times in three. */
function fieldsOf(part) {
  const fields = Object.entries(part?.shape ?? {}).map(([name, schema]) => {
    const absent = schema.safeParse(undefined).success ? [undefined, undefined] : [];
    return [name, fc.oneof(valuesFor(schema), ...absent.map(fc.constant))];
  });
  return fc.record(Object.fromEntries(fields));
}

const encoded = (value) =>
  encodeURIComponent(
    (typeof value === 'string' ? value : `${JSON.stringify(value)}`).toWellFormed(),
  );

const present = (fields) =>
  Object.entries(fields).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, encoded(value)]],
  );

function requestsTo(route) {
  const bytes = fc.uint8Array().map((array) => Buffer.from(array));
  const body = fc.oneof({ weight: 6, arbitrary: fieldsOf(route.body) }, fc.json(), bytes);
  return fc
    .tuple(
      fieldsOf(route.params),
      fieldsOf(route.query),
      fc.constantFrom('', '', '', '&%zz', '&uuid=a&uuid=b', '&after[]=1&__proto__=1'),
      fieldsOf(route.headers),
      route.method === 'GET' ? fc.constant(undefined) : body,
    )
    .map(([params, query, junk, headers, body]) => {
      const path = route.path.replace(/{(\w+)}/, (_, name) => encoded(params[name]));
      const search = present(query).map((pair) => pair.join('='));
      return [`${path}?${search.join('&')}${junk}`, body, Object.fromEntries(present(headers))];
    });
}

const { eventStream, ...ending } = OPERATOR_ROUTES;
const routes = [
  ...Object.values(WORKER_ROUTES).map((route) => ({ ...route, port: 'workersUrl', token: JOIN })),
  ...Object.values(ending).map((route) => ({ ...route, port: 'operatorsUrl', token: ADMIN })),
];
/** Those that take no input come last, and read what the others have stored. */
const takesInput = (route) => Boolean(route.params ?? route.query ?? route.body);
const order = (route) => (route.method === 'GET' ? 2 : 0) + (takesInput(route) ? 0 : 1);

it.each(routes.sort((a, b) => order(a) - order(b)))('$method $path never fails', (route) =>
  fc.assert(
    fc.asyncProperty(requestsTo(route), async (request) => {
      const { status, body } = await call(
        drover[route.port],
        route.token,
        route.method,
        ...request,
      );
      // No vast.ai key is set and no agent runs. Any other 503 hides a fault.
      const isAway = status === 503 && /VAST_API_KEY|agent is not running/.test(body.error);
      const isRefusal = [400, 403, 404, 405, 409].includes(status) && Boolean(body.error);
      expect(status < 300 || isRefusal || isAway ? 'answered' : [status, body]).toBe('answered');
    }),
    { seed: SEED, numRuns: takesInput(route) ? RUNS : 1, endOnFailure: true },
  ),
);

it('opens a stream, or refuses, whatever it is asked', () =>
  fc.assert(
    fc.asyncProperty(requestsTo(eventStream), async ([path, , headers]) => {
      const response = await fetch(drover.operatorsUrl + path, {
        headers: { ...headers, authorization: `Bearer ${ADMIN}` },
      });
      await response.body.cancel();
      expect([200, 400]).toContain(response.status);
    }),
    { seed: SEED, numRuns: RUNS },
  ));

it.each([
  ['GET', '/api/instances/%zz', 400],
  ['GET', `/api/instances/${'a'.repeat(500)}`, 400],
  ['GET', '/%00', 404],
  ['GET', '//status', 404],
  ['OPTIONS', '/api/kill', 405],
  ['PUT', '/status', 405],
  ['PROPFIND', '/status', 405],
])('answers odd request %# with an error and no CORS', async (method, path, expected) => {
  const { status, headers, body } = await drover.asAdmin(method, path);
  expect([status, body]).toEqual([expected, { error: expect.any(String) }]);
  expect(headers.has('access-control-allow-origin')).toBe(false);
});

it('logged no error meanwhile', () => {
  expect(drover.logged.filter(({ level }) => level === 'error')).toEqual([]);
});
