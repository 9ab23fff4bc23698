import { judgeVersion } from './nats';

it.each([
  ['2.8.4', 'failed'],
  ['2.9.10', 'warning'],
  ['2.10.3', 'ok'],
  ['2.10.20', 'failed'],
  ['2.10.22', 'failed'],
  ['2.10.27', 'ok'],
  ['2.12.1', 'ok'],
])('judges nats-server %s as %s', (version, status) => {
  expect(judgeVersion(version, 'answers').status).toBe(status);
});
