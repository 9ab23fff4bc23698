import { HOUR } from '..';
import { Scenario } from '../testing/scenario';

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

it('ignores a denial of a young rental that arrives after it has been shown', () => {
  const drover = new Scenario();
  const uuid = drover.rented(1);
  drover.list(drover.row(uuid));
  const late = drover.send('market.look_up', { vast_id: 1, rental: null, was_listed: false });
  expect(late).toMatchObject({ recorded: [], reply: { billing: true } });
  expect(drover.lookUp(1).recorded).toEqual(['killed', 'destroyed']);
});
