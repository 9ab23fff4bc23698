import { DemandFigures, Role } from '@drover/fleet';
import { z } from 'zod';
import type { Route } from '../route';
import { ApiEvent, Place } from '../shapes/events';
import { atMost, logQuery, moment, Ok, uuid, whole } from '../shapes/fields';
import { DispatcherView, JobState, JobsView } from '../shapes/jobs';
import { Costs } from '../shapes/money';
import { DemandView, Overview, SeriesPoint, UnmetObjective } from '../shapes/overview';
import { LogLine } from '../shapes/vast-manager';
import { Page } from './page';

export const MONITORING_ROUTES = {
  overview: {
    method: 'GET',
    path: '/api/overview',
    access: 'viewer',
    summary: 'Work, cost, the agent, and what needs a person',
    reply: Overview,
  },
  objective: {
    method: 'GET',
    path: '/api/objective',
    access: 'viewer',
    summary: 'Whether the boot time and the caps allow wait_slo_s to be met',
    reply: z.object({ unmet: UnmetObjective.nullable().describe('Null if they do') }),
  },
  series: {
    method: 'GET',
    path: '/api/series',
    access: 'viewer',
    summary: 'Demand, capacity and spend over time. By default, the last day',
    query: z.object({
      from: moment.optional(),
      to: moment.optional(),
      points: whole(2, 500).default(120),
    }),
    reply: z.object({ step_s: z.number(), points: z.array(SeriesPoint) }),
  },
  demand: {
    method: 'GET',
    path: '/api/demand',
    access: 'viewer',
    summary: "The queue's latest figures",
    reply: DemandView,
  },
  pushDemand: {
    method: 'POST',
    path: '/api/demand',
    access: 'operator',
    summary: "Report the figures of a queue other than Curio's",
    body: DemandFigures,
    reply: Ok,
  },
  jobs: {
    method: 'GET',
    path: '/api/jobs',
    access: 'viewer',
    summary: "Curio's open calls, and those of the last hour",
    query: z.object({ state: JobState.optional(), limit: atMost(500).default(500) }),
    reply: JobsView,
  },
  dispatcher: {
    method: 'GET',
    path: '/api/dispatcher',
    access: 'viewer',
    summary: "The dispatcher's address and spool, and whether Curio has called",
    reply: DispatcherView,
  },
  costs: {
    method: 'GET',
    path: '/api/costs',
    access: 'viewer',
    summary: 'Spend in a period, by instance, machine, day, month, state and kind of proof',
    query: z.object({
      from: moment.optional().describe('Count only what fell after this time'),
      to: moment.optional().describe('Count only what fell before this time'),
      month: z
        .string()
        .regex(/^\d{4}-(0[1-9]|1[0-2])$/, 'must be a month such as 2030-01')
        .optional()
        .describe('A calendar month in UTC, in place of from and to'),
      since: moment.optional().describe('Another name for from'),
      format: z.enum(['json', 'csv']).default('json'),
      by: z
        .enum(['instance', 'machine', 'day', 'month', 'state', 'kind'])
        .default('instance')
        .describe('Which table the CSV holds'),
    }),
    reply: Costs,
  },
  events: {
    method: 'GET',
    path: '/api/events',
    access: 'viewer',
    summary: 'The log, oldest first',
    query: Page.extend({ after: Place.prefault(0), uuid: uuid.optional() }),
    reply: z.object({ events: z.array(ApiEvent) }),
  },
  eventStream: {
    method: 'GET',
    path: '/api/events/stream',
    access: 'viewer',
    summary: 'The log as server-sent events. With no place to resume from, it begins now',
    query: z.object({ after: Place.optional(), uuid: uuid.optional() }),
    headers: z.object({ 'last-event-id': Place.optional() }),
    reply: z.string(),
    produces: 'text/event-stream',
  },
  managerLogs: {
    method: 'GET',
    path: '/api/manager-logs',
    access: 'viewer',
    summary: "The end of Drover's own log, oldest first",
    query: logQuery(500),
    reply: z.array(LogLine),
  },
  managerLogFile: {
    method: 'GET',
    path: '/api/manager-logs/file',
    access: 'viewer',
    summary: "All that is kept of Drover's own log, as text",
    reply: z.string(),
    produces: 'text/plain',
  },
  whoami: {
    method: 'GET',
    path: '/api/whoami',
    access: 'viewer',
    summary: 'What the token may do',
    reply: z.object({
      name: z.string(),
      role: Role,
      version: z.string(),
      demo: z.boolean().describe('The marketplace is simulated'),
    }),
  },
  metrics: {
    method: 'GET',
    path: '/metrics',
    access: 'viewer',
    summary: 'Prometheus metrics',
    reply: z.string(),
    produces: 'text/plain; version=0.0.4',
  },
  openapi: {
    method: 'GET',
    path: '/openapi.json',
    access: 'viewer',
    summary: 'These routes, in OpenAPI',
    reply: z.record(z.string(), z.unknown()),
  },
  asyncapi: {
    method: 'GET',
    path: '/asyncapi.json',
    access: 'viewer',
    summary: 'The events, in AsyncAPI',
    reply: z.record(z.string(), z.unknown()),
  },
  readyz: {
    method: 'GET',
    path: '/readyz',
    access: 'public',
    summary: 'Whether a command can be recorded',
    reply: Ok,
  },
} satisfies Record<string, Route>;
