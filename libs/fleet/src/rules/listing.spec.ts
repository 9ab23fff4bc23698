import { HOUR, MINUTE, rentalLabel, SECOND } from '..';
import { rental } from '../testing/samples';
import { JOIN, own, Scenario } from '../testing/scenario';

let drover: Scenario;
beforeEach(() => (drover = new Scenario()));

describe('a create call', () => {
  let uuid;
  beforeEach(() => ({ uuid } = drover.launch(1).reply));
  const attempt = (attempt_id) => drover.send('market.attempt', { uuid, attempt_id });

  it('is granted to one provisioner, as often as that one asks', () => {
    const { reply } = attempt('a');

    expect(attempt('b').refusal.code).toBe('wrong_state');
    expect(attempt('a')).toEqual({ reply, recorded: [] });
  });

  it('is granted again only after a rate limit', () => {
    drover.create(uuid, { status: 'postponed' });

    expect(attempt('b').recorded).toEqual(['create_attempted']);
  });

  it('is not granted under a cap that was lowered meanwhile', () => {
    drover.configure({ max_dph: 0 });

    expect(attempt('a').recorded).toEqual(['killed', 'destroyed']);
  });

  it('that was refused ends the bill at once', () => {
    drover.create(uuid, { status: 'refused', reason: 'taken', fault: null });

    expect(drover.stateOf(uuid)).toBe('ended');
    expect(drover.fleet.launches.failures_in_a_row).toBe(0);
  });

  it('that made a stopped instance leaves it to be destroyed', () => {
    drover.create(uuid, { status: 'stopped', vast_id: 7 });

    expect(drover.instance(uuid)).toMatchObject({ state: 'killed', rental: { vast_id: 7 } });
  });

  it('with no answer is settled by its label', () => {
    drover.create(uuid);

    expect(drover.list(drover.row(uuid, { vast_id: 7 })).recorded).toEqual(['rented']);
  });

  it('with no answer and no label counts until a listing after its deadline', () => {
    drover.create(uuid);

    drover.pass(2 * HOUR);
    expect(drover.stateOf(uuid)).toBe('killed');
    expect(drover.list().recorded).toEqual(['destroyed']);
  });

  it('whose rental turns up after all that is destroyed, with an alert', () => {
    drover.create(uuid);
    drover.pass(HOUR);
    drover.list();
    const late = drover.row(uuid, { vast_id: 7 });

    expect(drover.list(late).reply.look_up).toEqual([7]);
    expect(drover.lookUp(7, late).recorded).toEqual(['adopted', 'killed', 'raised']);
  });
});

describe('ownership', () => {
  const uuid = '11111111-1111-4111-8111-111111111111';
  const join = (label) => drover.send('worker.register', { caller: JOIN, label }).reply.uuid;

  it('adopts a rental with our label and no record, whose token then works', () => {
    expect(drover.list(rental(7, { label: rentalLabel('test', uuid) })).recorded).toEqual([
      'frozen',
      'adopted',
    ]);
    expect(drover.send('worker.register', { ...own(uuid), label: 'C.7' }).reply.uuid).toBe(uuid);
  });

  it("leaves alone the owner's other rentals, and another fleet's", () => {
    join('C.8');
    const strangers = [
      rental(7, { label: 'my-training-job' }),
      rental(8, { label: rentalLabel('other', uuid) }),
    ];

    expect(drover.list(...strangers)).toEqual({ reply: { look_up: [] }, recorded: [] });
  });

  it('links a worker to the rental that its label names only if that runs our image', () => {
    const [ours, liar] = [join('C.7'), join('C.8')];

    drover.list(rental(7, { dph_total: 0.4 }), rental(8, { image: 'pytorch' }));

    expect(drover.instance(ours).dph).toBe(0.4);
    expect(drover.instance(liar).rental).toBeNull();
  });

  it('destroys the rental of a worker that was killed before it was listed', () => {
    const worker = join('C.7');
    drover.send('worker.bench_done', { caller: JOIN, uuid: worker, rate: 1 });

    drover.list(rental(7));

    expect(drover.instance(worker)).toMatchObject({ state: 'killed', rental: { vast_id: 7 } });
  });

  it('keeps one record when a worker named our rental before we knew its id', () => {
    const launch = drover.create(drover.launch(1).reply.uuid);
    const impostor = join('C.7');

    drover.list(drover.row(launch, { vast_id: 7 }));

    expect([drover.stateOf(launch), drover.stateOf(impostor)]).toEqual(['launching', 'ended']);
  });

  it('never calls a worker with no rental disappeared', () => {
    const worker = join('C.7');
    drover.pass(10 * MINUTE);

    expect(drover.list().reply.look_up).toEqual([]);
    drover.lookUp(7);
    expect(drover.stateOf(worker)).toBe('registered');
  });
});

describe('evidence', () => {
  let uuid;
  beforeEach(() => {
    uuid = drover.running(1);
    drover.list(drover.row(uuid));
  });

  it('absence from a listing is only a reason to look', () => {
    drover.pass(5 * MINUTE);

    expect(drover.list()).toEqual({ reply: { look_up: [1] }, recorded: [] });
    expect(drover.lookUp(1).recorded).toEqual(['killed', 'destroyed']);
    expect(drover.killOf(uuid).cause).toBe('disappeared');
  });

  it('a worker that sends heartbeats has neither disappeared nor exited', () => {
    drover.pass(HOUR, () => {
      drover.beat(uuid);
      drover.list(drover.row(uuid, { actual_status: 'exited' }));
      drover.lookUp(1);
    });

    expect(drover.stateOf(uuid)).toBe('running');
  });

  it('an exited container is killed within two minutes', () => {
    drover.pass(MINUTE, () => drover.beat(uuid));

    drover.pass(90 * SECOND, () => drover.list(drover.row(uuid, { actual_status: 'exited' })));

    expect(drover.killOf(uuid)).toMatchObject({ cause: 'unhealthy', fault: 'machine' });
  });

  it('a new rental that no look-up shows yet survives', () => {
    const fresh = drover.rented(2);
    drover.pass(40 * MINUTE, () => drover.lookUp(2));

    expect(drover.stateOf(fresh)).toBe('launching');
  });

  it('a worker that no listing ever showed is missed as soon as the settings ask', () => {
    drover.configure({ monitor_interval_s: 1 });
    const brief = drover.running(2);
    drover.pass(5 * SECOND);
    expect(drover.lookUp(2).recorded).toEqual([]);

    drover.pass(5 * SECOND);
    drover.lookUp(2);
    expect(drover.killOf(brief).cause).toBe('disappeared');
  });

  it("a broken image pull is killed at once, without quoting the host's words", () => {
    const booting = drover.rented(2);

    drover.list(
      drover.row(booting, { actual_status: 'loading', status_msg: 'Rent me: Unexpected EOF' }),
    );

    expect(drover.killOf(booting).reason).toBe('its container cannot start: unexpected eof');
  });

  it('a slow image pull survives', () => {
    const booting = drover.rented(2);
    const pulling = drover.row(booting, {
      actual_status: 'loading',
      status_msg: 'Pulling fs layer',
    });

    drover.pass(40 * MINUTE, () => drover.list(pulling));

    expect(drover.stateOf(booting)).toBe('launching');
  });
});
