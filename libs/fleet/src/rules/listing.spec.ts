import { HOUR, MINUTE, SECOND } from '..';
import { Scenario } from '../testing/scenario';

let drover: Scenario;
beforeEach(() => (drover = new Scenario()));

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
