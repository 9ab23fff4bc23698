import { parseConfig } from '@drover/config';
import { publicUrlProblem } from './public-url';

it.each([
  ['http://127.0.0.1:1235', undefined, 'DROVER_PUBLIC_URL is loopback'],
  ['https://LOCALHOST', undefined, 'DROVER_PUBLIC_URL is loopback'],
  ['https://0.0.0.0', undefined, 'DROVER_PUBLIC_URL is loopback'],
  ['https://drover.localhost', undefined, 'DROVER_PUBLIC_URL is loopback'],
  ['http://127.0.0.1:1235', 'http://127.0.0.1:1', null],
  ['https://drover.example.com', undefined, null],
])('judges %s with the marketplace at %s', (DROVER_PUBLIC_URL, VAST_URL, problem) => {
  expect(publicUrlProblem(parseConfig({ DROVER_PUBLIC_URL, VAST_URL }))).toBe(problem);
});
