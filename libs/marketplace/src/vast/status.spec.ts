import { billedAs } from './status';

it.each([
  ['a winning bid, just made', null, 'running', 'running', 'loading'],
  ['a bid that was too low', null, 'stopped', 'stopped', 'stopped'],
  ['a lost bid', 'exited', 'stopped', 'stopped', 'stopped'],
  ['a lost bid, in other words', 'stopped', 'stopped', 'stopped', 'stopped'],
  ['a bid lost during the pull', 'loading', 'stopped', 'stopped', 'stopped'],
  ['a start that is queued', 'exited', 'stopped', 'running', 'stopped'],
  ['a crashed container', 'exited', 'running', 'running', 'running'],
  ['a dead host', 'offline', 'running', 'running', 'offline'],
  ['a dead host whose rentals were stopped', 'offline', 'stopped', 'stopped', 'offline'],
])('reads %s', (_, actual_status, cur_state, wanted, billed) => {
  const row = { actual_status, cur_state, next_state: wanted, intended_status: wanted };
  expect(billedAs({ ...row, status_msg: null })).toBe(billed);
});
