import type { Costs } from '@drover/api';
import type { Part } from '../../charts/breakdown';

export const byState = (usd: Costs['by_state']): Part[] => [
  { name: 'Working', colour: 'green', usd: usd.working },
  { name: 'Booting', colour: 'sky', usd: usd.booting },
  { name: 'Idle', colour: 'amber', usd: usd.idle },
  { name: 'Failed', colour: 'red', usd: usd.failed },
];

export const byItem = (usd: Costs['by_item']): Part[] => [
  { name: 'GPU', colour: 'blue', usd: usd.gpu },
  { name: 'Disk', colour: 'teal', usd: usd.disk },
  { name: 'Traffic', colour: 'violet', usd: usd.traffic },
];
