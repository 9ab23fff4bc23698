import { machineId } from './fields';

it.each([108, '108', ' 0108 '])('reads %j as machine 108', (given) => {
  expect(machineId.parse(given)).toBe('108');
});

it.each(['m108', '108.0', '108,109', '0', ''])('refuses %j as a machine', (given) => {
  expect(machineId.safeParse(given).success).toBe(false);
});
