import { ActionStatus, Settings, SettingsPatch } from '@drover/fleet';
import { z } from 'zod';
import type { Route } from '../route';
import {
  ActionView,
  AlertWithRemedy,
  InstructionView,
  RunView,
  ThreadLine,
  ToolView,
} from '../shapes/agent';
import { atMost, id, Ok, text } from '../shapes/fields';
import { Page } from './page';

const ById = z.object({ id });
const Runbook = z.object({ text: z.string().max(20_000) });
const Receipt = Ok.extend({ id: z.number(), kind: z.string(), status: ActionStatus, uuid: text });

const configure = {
  method: 'PATCH',
  path: '/api/agent/config',
  access: 'admin',
  summary: 'Change settings, all or none',
  body: SettingsPatch,
  reply: Settings,
} satisfies Route;

export const AGENT_ROUTES = {
  config: {
    method: 'GET',
    path: '/api/agent/config',
    access: 'viewer',
    summary: 'The settings',
    reply: Settings,
  },
  configure,
  configureByPost: { ...configure, method: 'POST' },
  plan: {
    method: 'POST',
    path: '/api/agent/plan',
    access: 'viewer',
    summary: 'What the planner would do now with these settings. Nothing is changed',
    body: SettingsPatch,
    reply: z.object({ explanation: z.string(), steps: z.array(z.string()) }),
  },
  tools: {
    method: 'GET',
    path: '/api/agent/tools',
    access: 'viewer',
    summary: "The agent's tools that this token may call",
    reply: z.object({ tools: z.array(ToolView) }),
  },
  callTool: {
    method: 'POST',
    path: '/api/agent/tools/{name}',
    access: 'viewer',
    summary: "Call one, under the agent's rules and mode. Those that act take an operator",
    params: z.object({ name: z.string().regex(/^\w{1,64}$/, 'is not the name of a tool') }),
    body: z.object({ arguments: z.record(z.string(), z.unknown()).default({}) }),
    reply: z.object({
      text: z.string(),
      refused: z.boolean().describe('A rule refused some of it'),
    }),
  },
  thread: {
    method: 'GET',
    path: '/api/agent/thread',
    access: 'viewer',
    summary: "The agent's thread, oldest first",
    query: Page,
    reply: z.object({ entries: z.array(ThreadLine) }),
  },
  say: {
    method: 'POST',
    path: '/api/agent/thread',
    access: 'operator',
    summary: 'Tell the agent something. It stays in its context until it is withdrawn',
    body: z.object({ text: z.string().trim().min(1).max(8000) }),
    reply: Ok.extend({
      id: z.number().describe('Of the instruction'),
      seq: z.number().nullable().describe('In the thread; null while the notifier is away'),
    }),
  },
  instructions: {
    method: 'GET',
    path: '/api/agent/instructions',
    access: 'viewer',
    summary: "Operators' messages that still apply, oldest first",
    reply: z.object({ instructions: z.array(InstructionView) }),
  },
  withdraw: {
    method: 'DELETE',
    path: '/api/agent/instructions/{id}',
    access: 'operator',
    summary: "Take a message out of the agent's context",
    params: ById,
    reply: Ok,
  },
  actions: {
    method: 'GET',
    path: '/api/agent/actions',
    access: 'viewer',
    summary: 'What the agent asked for, newest first',
    query: z.object({ status: ActionStatus.optional(), limit: atMost(1000).default(200) }),
    reply: z.object({ actions: z.array(ActionView) }),
  },
  approve: {
    method: 'POST',
    path: '/api/agent/actions/{id}/approve',
    access: 'operator',
    summary: 'Carry out a pending action. The money rules are checked again',
    params: ById,
    reply: Receipt,
  },
  reject: {
    method: 'POST',
    path: '/api/agent/actions/{id}/reject',
    access: 'operator',
    summary: 'Turn down a pending action',
    params: ById,
    reply: Receipt,
  },
  alerts: {
    method: 'GET',
    path: '/api/agent/alerts',
    access: 'viewer',
    summary: 'Open alerts, newest first',
    query: z.object({ include: z.literal('cleared').optional() }),
    reply: z.object({ alerts: z.array(AlertWithRemedy) }),
  },
  ackAlert: {
    method: 'POST',
    path: '/api/agent/alerts/{id}/ack',
    access: 'operator',
    summary: 'Acknowledge an alert',
    params: ById,
    reply: Ok,
  },
  runs: {
    method: 'GET',
    path: '/api/agent/runs',
    access: 'viewer',
    summary: "The agent's latest runs, newest first",
    query: z.object({ limit: atMost(200).default(50) }),
    reply: z.object({ runs: z.array(RunView) }),
  },
  run: {
    method: 'GET',
    path: '/api/agent/runs/{id}',
    access: 'viewer',
    summary: 'One run of the agent',
    params: z.object({ id: z.string().regex(/^[\w-]{1,64}$/, 'is not the id of a run') }),
    reply: RunView,
  },
  perf: {
    method: 'GET',
    path: '/api/agent/perf',
    access: 'viewer',
    summary: 'Machine performance, with notes and recent actions',
    reply: z.string(),
    produces: 'text/markdown',
  },
  docs: {
    method: 'GET',
    path: '/api/agent/docs',
    access: 'viewer',
    summary: "The agent's whole runbook",
    reply: z.string(),
    produces: 'text/markdown',
  },
  runbook: {
    method: 'GET',
    path: '/api/agent/runbook',
    access: 'viewer',
    summary: "The operator's part of the runbook",
    reply: Runbook,
  },
  setRunbook: {
    method: 'PUT',
    path: '/api/agent/runbook',
    access: 'admin',
    summary: "Replace the operator's part of the runbook",
    body: Runbook,
    reply: Ok,
  },
} satisfies Record<string, Route>;
