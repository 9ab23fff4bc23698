import { machineId } from './fields';

it.each([108, '108', ' 0108 '])('reads %j as machine 108', (given) => {
  expect(machineId.parse(given)).toBe('108');
});

it.each(['', ' ', 0, null])('refuses %j as a machine', (given) => {
  expect(machineId.safeParse(given).success).toBe(false);
});
