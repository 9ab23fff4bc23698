import { after, newEvent, MINUTE } from '..';
import { Scenario } from '../testing/scenario';

let drover;
const banOf = (id) => drover.fleet.machines.get(id)?.ban;
const ban = (machine_id, reason?) => drover.send('operator.ban', { machine_id, reason });
const stored = (data) => {
  const banned = newEvent('drover.machine.banned', data.machine_id, data);
  drover.fleet = after(drover.fleet, [banned], drover.now);
};

beforeEach(() => {
  drover = new Scenario({ max_dph: 5 });
  drover.quote(1, { machine_id: 108 });
});

it('bans machine 108 as 0108, and lifts the ban as 00108', () => {
  ban('0108');
  expect(drover.launch(1).refusal.code).toBe('banned_machine');
  drover.send('operator.unban', { machine_id: '00108' });
  expect(banOf('108')).toBeNull();
});

it('moves a ban that was stored as 0108 to its machine', () => {
  const data = { actor: 'operator', machine_id: '0108', reason: 'overheats' };
  stored(data);
  drover.pass(MINUTE);
  expect([banOf('0108'), banOf('108').reason]).toEqual([null, 'overheats']);
});

it('keeps the reason of a ban unless given another, and always its host', () => {
  const data = { actor: 'controller', machine_id: '108', reason: 'forged', host_id: 9 };
  stored(data);
  expect([ban('108').recorded, ban('108', ' ').recorded]).toEqual([[], []]);
  ban('108', 'overheats');
  expect(banOf('108')).toMatchObject({ reason: 'overheats', host_id: 9 });
});

it("keeps the reason of the agent's ban when an operator confirms it", () => {
  const data = { actor: 'agent', machine_id: '108', reason: 'slow' };
  stored(data);
  ban('108');
  expect(banOf('108')).toMatchObject({ reason: 'slow', actor: 'operator' });
});
