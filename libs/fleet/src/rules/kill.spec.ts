import { MINUTE } from '..';
import { rental } from '../testing/samples';
import { JOIN, Scenario } from '../testing/scenario';

let drover: Scenario;
beforeEach(() => (drover = new Scenario()));

describe('a kill', () => {
  it('ends a launch that was never sent at once', () => {
    const { uuid } = drover.launch(1).reply;

    expect(drover.send('operator.kill', { uuid }).recorded).toEqual(['killed', 'destroyed']);
  });

  it('can be repeated, by uuid or by vast id, also after the end', () => {
    const uuid = drover.running(1);
    const again = () =>
      [{ uuid }, { vast_id: 1 }].map((which) => drover.send('operator.kill', which));
    const harmless = { reply: { killed: [] }, recorded: [] };

    expect(drover.send('operator.kill', { vast_id: 1 }).reply).toEqual({ killed: [uuid] });
    expect(again()).toEqual([harmless, harmless]);
    drover.lookUp(1);
    expect(again()).toEqual([harmless, harmless]);
  });

  it("touches a stranger's rental only by force", () => {
    drover.list(rental(5, { label: 'my-training-job', dph_total: 2 }));

    expect(drover.send('operator.kill', { vast_id: 5 }).refusal.code).toBe('unmanaged');
    expect(drover.send('operator.kill', { vast_id: 5, force: true }).recorded).toEqual([
      'adopted',
      'killed',
    ]);
  });

  it("destroys by force a rental that a worker's label merely names", () => {
    const { uuid } = drover.send('worker.register', { caller: JOIN, label: 'C.5' }).reply;
    drover.list(rental(5, { image: 'pytorch' }));

    expect(drover.send('operator.kill', { vast_id: 5 }).refusal.code).toBe('unmanaged');
    expect(drover.stateOf(uuid)).toBe('registered');
    drover.send('operator.kill', { vast_id: 5, force: true });
    expect(drover.instance(drover.fleet.by_vast_id.get(5)).state).toBe('killed');
  });

  it('refuses a uuid and a vast id that disagree', () => {
    const [uuid] = [drover.running(1), drover.running(2)];

    expect(drover.send('operator.kill', { uuid, vast_id: 2 }).refusal.code).toBe('invalid');
  });

  it('of all sets observe first', () => {
    drover.configure({ mode: 'auto' });
    [1, 2].forEach((id) => drover.running(id));

    expect(drover.send('operator.kill_all').recorded).toEqual(['changed', 'killed', 'killed']);
    expect(drover.fleet.settings.mode).toBe('observe');
  });
});

describe('a ban', () => {
  it("by an operator kills the machine's workers, names them, and cannot be forced", () => {
    const [uuid, other] = [drover.running(1), drover.running(2)];
    drover.quote(3, { machine_id: 1001 });

    expect(drover.send('operator.ban', { machine_id: '1001' }).reply).toEqual({ killed: [uuid] });
    expect(drover.killOf(uuid).cause).toBe('bad_host');
    expect(drover.stateOf(other)).toBe('running');
    expect(drover.launch(3, { force: true }).refusal.code).toBe('banned_machine');
  });

  it('by the agent affects launches only', () => {
    drover.configure({ mode: 'auto' });
    const uuid = drover.running(1);
    drover.quote(3, { machine_id: 1001 });

    drover.agent('ban', { machine_id: 1001 });
    drover.pass(MINUTE);

    expect(drover.stateOf(uuid)).toBe('running');
    expect(drover.launch(3).refusal.code).toBe('banned_machine');
  });
});
