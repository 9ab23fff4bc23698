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
  bid: true,
  outbid: true,
  billing: true,
});

/** All that an order needs to name its target and ask about it. It works with no read model. */
export const roster = {
  method: 'GET',
  path: '/api/roster',
  access: 'viewer',
  summary: 'Instances by the start of their uuid, their label or their rental',
  query: z.object({ prefix: z.string().optional() }),
  reply: z.object({
    instances: z.array(RosterRow).describe('Those that are live or may be billing'),
    ended: z
      .array(z.string())
      .describe('Up to 100 others, if none of those fits or it is their rental'),
  }),
} satisfies Route;
