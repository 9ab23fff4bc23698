import { Finding, KillCause, Settings } from '@drover/fleet';
import { z } from 'zod';
import type { Route } from '../route';
import {
  atMost,
  bid,
  id,
  logQuery,
  machineId,
  moment,
  Ok,
  reason,
  search,
  time,
  unlessBlank,
  uuid,
} from '../shapes/fields';
import { Comparison, FleetView, InstanceView, KilledView } from '../shapes/fleet';
import { Dashboard, LogLine, StatusRow } from '../shapes/vast-manager';

const One = z.object({ uuid });
const Target = One.extend({ reason: reason.optional() });
const Killed = Ok.extend({ killed: z.array(z.string()).describe('Those that were live') });

export const FLEET_ROUTES = {
  fleet: {
    method: 'GET',
    path: '/api/fleet',
    access: 'viewer',
    summary: 'What is not yet destroyed, and what ended in the last day',
    query: z.object({ at: moment.optional() }),
    reply: FleetView,
  },
  killed: {
    method: 'GET',
    path: '/api/killed',
    access: 'viewer',
    summary: 'Search every instance that was ever killed',
    query: z.object({
      cause: KillCause.optional(),
      search: search.describe('Words of its name, GPU, machine, place, cause or reason'),
      limit: atMost(1000).default(200),
    }),
    reply: KilledView,
  },
  instance: {
    method: 'GET',
    path: '/api/instances/{uuid}',
    access: 'viewer',
    summary: 'One instance, with its bill, last heartbeat and diagnosis',
    params: One,
    reply: InstanceView,
  },
  status: {
    method: 'GET',
    path: '/status',
    access: 'viewer',
    summary: 'Instances as vast-manager lists them, highest runner id first',
    reply: z.array(StatusRow),
  },
  dashboard: {
    method: 'GET',
    path: '/api/dashboard',
    access: 'viewer',
    summary: "Instances, bad hosts and totals, in vast-manager's shape",
    reply: Dashboard,
  },
  instanceLogs: {
    method: 'GET',
    path: '/api/instance-logs/{uuid}',
    access: 'viewer',
    summary: "The end of a worker's logs, oldest first",
    params: One,
    query: logQuery(1000),
    reply: z.array(LogLine),
  },
  instanceLogFile: {
    method: 'GET',
    path: '/api/instance-logs/{uuid}/file',
    access: 'viewer',
    summary: "All that is kept of a worker's logs, as text",
    params: One,
    reply: z.string(),
    produces: 'text/plain',
  },
  cuzkStatus: {
    method: 'GET',
    path: '/api/cuzk-status/{uuid}',
    access: 'viewer',
    summary: "cuzk's status, from the worker's last heartbeat",
    params: One,
    reply: z.record(z.string(), z.unknown()),
  },
  deploy: {
    method: 'POST',
    path: '/api/deploy',
    access: 'operator',
    summary: 'Rent an offer, within the budget',
    headers: z.object({ 'idempotency-key': z.string().min(1).max(255).optional() }),
    body: z.object({
      offer_id: id,
      machine_id: unlessBlank(machineId),
      bid: bid.nullish().describe('Dollars an hour for the GPUs. Without it, on demand'),
      max_dph: Settings.shape.max_dph.nullish().describe('The most to pay an hour, with the disk'),
      min_rate: z.number().max(1e6).nullish().describe('By default, the setting'),
      disk: unlessBlank(Settings.shape.disk_gb).describe('GB'),
      reason: reason.optional(),
      force: z
        .boolean()
        .optional()
        .describe('Rent a machine that is cooling down, or a short contract'),
    }),
    reply: Ok.extend({
      uuid: z.string(),
      instance_id: z.number().describe("vast.ai's id; 0 if it is not known yet"),
      message: z.string(),
    }),
  },
  bid: {
    method: 'POST',
    path: '/api/bid',
    access: 'operator',
    summary: "Change an instance's bid, within the budget",
    body: Target.extend({ bid: bid.describe('Dollars an hour for the GPUs') }),
    reply: Ok,
  },
  kill: {
    method: 'POST',
    path: '/api/kill',
    access: 'operator',
    summary: 'Kill and destroy an instance, by uuid or by vast_id',
    body: z.object({
      uuid: unlessBlank(uuid),
      vast_id: unlessBlank(id),
      reason: reason.optional(),
      force: z.boolean().optional().describe('Destroy a rental that is not managed'),
    }),
    reply: Killed,
  },
  killAll: {
    method: 'POST',
    path: '/api/kill-all',
    access: 'operator',
    summary: 'Set the mode to observe, and kill every instance',
    body: z.object({ reason: reason.optional() }),
    reply: Killed,
  },
  drain: {
    method: 'POST',
    path: '/api/drain',
    access: 'operator',
    summary: 'Let a worker finish its work, then destroy it',
    body: Target,
    reply: Ok,
  },
  takeBack: {
    method: 'POST',
    path: '/api/take-back',
    access: 'operator',
    summary: 'Put a draining or suspended worker back to work',
    body: Target,
    reply: Ok,
  },
  hold: {
    method: 'POST',
    path: '/api/hold',
    access: 'operator',
    summary: "Suspend an instance's deadlines",
    body: Target.extend({ for_s: z.number().optional().describe('By default, four hours') }),
    reply: Ok.extend({ until: time }),
  },
  release: {
    method: 'POST',
    path: '/api/release',
    access: 'operator',
    summary: 'End a hold',
    body: Target,
    reply: Ok,
  },
  diagnose: {
    method: 'POST',
    path: '/api/diagnose',
    access: 'operator',
    summary: 'Have the agent find out what is wrong with an instance',
    body: One,
    reply: z.object({ finding: Finding }),
  },
  comparison: {
    method: 'GET',
    path: '/api/confirm',
    access: 'viewer',
    summary: 'How the log and the vast.ai account differ',
    reply: Comparison,
  },
  confirm: {
    method: 'POST',
    path: '/api/confirm',
    access: 'admin',
    summary: 'Let a frozen fleet rent and destroy again',
    reply: Ok,
  },
} satisfies Record<string, Route>;
