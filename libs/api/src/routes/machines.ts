import { z } from 'zod';
import type { Route } from '../route';
import { id, machineId, Ok, reason, time } from '../shapes/fields';
import { MachineView, NoteView, OfferView } from '../shapes/machines';
import { BadHost, HostPerf } from '../shapes/vast-manager';

const notes = {
  method: 'GET',
  path: '/api/machine-notes',
  access: 'viewer',
  summary: 'Notes on machines, newest first',
  query: z.object({ machine_id: id.optional() }),
  reply: z.object({ notes: z.array(NoteView) }),
} satisfies Route;

const addNote = {
  method: 'POST',
  path: '/api/machine-notes',
  access: 'operator',
  summary: 'Add a note on a machine. The agent reads it',
  body: z.object({
    machine_id: id,
    note: reason,
    author: z.string().trim().min(1).max(100).optional(),
  }),
  reply: Ok.extend({ id: z.number() }),
} satisfies Route;

const removeNote = {
  method: 'DELETE',
  path: '/api/machine-notes/{id}',
  access: 'operator',
  summary: 'Delete a note',
  params: z.object({ id }),
  reply: Ok,
} satisfies Route;

export const MACHINE_ROUTES = {
  offers: {
    method: 'GET',
    path: '/api/offers',
    access: 'viewer',
    summary: 'Offers, with the cheapest expected proofs first',
    query: z.object({
      filter: z.string().max(2000).optional().describe('By default, the setting'),
    }),
    reply: z.object({
      offers: z.array(OfferView),
      total: z.number(),
      filtered: z.number().describe('The same, as in vast-manager'),
      filter: z.string(),
      searched_at: time,
    }),
  },
  machines: {
    method: 'GET',
    path: '/api/machines',
    access: 'viewer',
    summary: 'All that is known of each machine',
    reply: z.object({ machines: z.array(MachineView) }),
  },
  hostPerf: {
    method: 'GET',
    path: '/api/host-perf',
    access: 'viewer',
    summary: "Each machine's best benchmark",
    reply: z.array(HostPerf),
  },
  badHosts: {
    method: 'GET',
    path: '/bad-host',
    access: 'viewer',
    summary: 'Banned machines, newest first',
    reply: z.array(BadHost),
  },
  ban: {
    method: 'POST',
    path: '/bad-host',
    access: 'operator',
    summary: 'Ban a machine, and destroy the workers on it',
    body: z.object({ machine_id: machineId, reason: z.string().max(2000).nullish() }),
    reply: Ok.extend({ killed: z.array(z.string()).optional().describe('If there were any') }),
  },
  unban: {
    method: 'DELETE',
    path: '/bad-host/{id}',
    access: 'operator',
    summary: "Lift a machine's ban and its cool-down",
    params: z.object({ id: machineId }),
    reply: Ok,
  },
  notes,
  addNote,
  removeNote,
  agentNotes: { ...notes, path: '/api/agent/notes' },
  addAgentNote: { ...addNote, path: '/api/agent/notes' },
  removeAgentNote: { ...removeNote, path: '/api/agent/notes/{id}' },
} satisfies Record<string, Route>;
