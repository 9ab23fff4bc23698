import { z } from 'zod';
import type { Route } from '../route';
import { FleetRow } from '../shapes/fleet';

const RosterRow = FleetRow.pick({
  uuid: true,
  label: true,
  state: true,
  gpu_name: true,
  num_gpus: true,
  dph: true,
  billing: true,
});

/** All that an order needs to name its target and ask about it. It needs no read model. */
export const roster = {
  method: 'GET',
  path: '/api/roster',
  access: 'viewer',
  summary: 'Instances by the start of their uuid, from the log alone',
  query: z.object({ prefix: z.string().optional() }),
  reply: z.object({
    instances: z.array(RosterRow).describe('Those that are live or may be billing'),
    ended: z.array(z.string()).describe('If the prefix fits none of those: up to 100 others'),
  }),
} satisfies Route;
