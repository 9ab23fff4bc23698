import { provisioner } from '@drover/provisioner';
import { ADMIN, call, startGateway } from '../../apps/gateway/src/testing/gateway';
import { describeWithData, readSharedJson } from '../support/shared-data';

const FILE = 'vast-manager/exchanges.json';
const WORKERS_ROUTES = /^\/(register|param-done|bench-done|running|runner-id|api\/log-push)\b/;
const UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

/** Where Drover means to answer otherwise, by the exchange's name. */
const DIFFERENCES = {
  'bad: bad-host numeric machine_id': {
    why: 'An id is accepted as a number or a string.',
    status: 200,
    reply: { ok: true },
  },
};

/** Errors keep their status. Their words are Drover's own, always in JSON, and name the cause. */
const CAUSES = {
  'running B after kill': /killed/,
  'bad: register malformed JSON': /not JSON/,
  'bad: register without label': /^label: is required/,
  'bad: register by GET': /takes POST/,
  'bad: param-done unknown uuid': /uuid/,
  'bad: bench-done unknown uuid': /uuid/,
  'bad: bench-done rate as string': /^rate: .*number/,
  'bad: runner-id without uuid': /^uuid: is required/,
  'bad: runner-id unknown uuid': /uuid/,
  'bad: log-push without uuid header': /^x-instance-uuid: is required/,
  'bad: bad-host without machine_id': /^machine_id: is required/,
  'bad: unknown path': /\/nope/,
};

const naming = (cause) => expect.objectContaining({ error: expect.stringMatching(cause) });

/** The recorded reply, with any time of the same form in place of each time. */
const atAnyTime = (reply) =>
  JSON.parse(JSON.stringify(reply), (key, value) => {
    if (key === 'ts') return expect.any(Number);
    return key.endsWith('_at') ? expect.stringMatching(/^[\d-]{10}T[\d:]{8}Z$/) : value;
  });

describeWithData(FILE)('the exchanges recorded from vast-manager', () => {
  let drover;
  beforeAll(async () => {
    // The recording was made before vast-manager's first listing, so there is no account to list.
    drover = await startGateway([provisioner], { DROVER_LEGACY_WORKERS: 'true' });
  });
  afterAll(() => drover.stop());

  it('get the same answers, from workers with no token', async () => {
    const uuids = new Map();
    const ours = (value) =>
      JSON.parse(JSON.stringify(value).replace(UUID, (uuid) => uuids.get(uuid) ?? uuid));

    for (const recorded of readSharedJson(FILE)) {
      const { name, method, path, headers, body } = ours(recorded);
      const [url, token] = WORKERS_ROUTES.test(path)
        ? [drover.workersUrl, null]
        : [drover.operatorsUrl, ADMIN];
      const answer = await call(url, token, method, path, body ?? undefined, headers);
      const issued = recorded.reply.uuid;
      if (issued && !uuids.has(issued)) uuids.set(issued, answer.body.uuid);

      const { status, reply } = DIFFERENCES[name] ?? ours(recorded);
      expect({ name, status: answer.status, reply: answer.body }).toEqual({
        name,
        status,
        reply: name in CAUSES ? naming(CAUSES[name]) : atAnyTime(reply),
      });
    }
    expect(new Set(uuids.values()).size).toBe(4);
  });
});
