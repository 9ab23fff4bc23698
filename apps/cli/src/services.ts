import type { Service, ServiceName } from '@drover/runtime';

/** Each is loaded on demand, so that a process holds only the service that it runs. */
export const SERVICES = {
  controller: async () => (await import('@drover/controller')).controller,
  projector: async () => (await import('@drover/projector')).projector,
  notifier: async () => (await import('@drover/notifier')).notifier,
  provisioner: async () => (await import('@drover/provisioner')).provisioner,
  dispatcher: async () => (await import('@drover/dispatcher')).dispatcher,
  demand: async () => (await import('@drover/demand')).demand,
  agent: async () => (await import('@drover/agent')).agent,
  gateway: async () => (await import('@drover/gateway')).gateway,
} satisfies Record<ServiceName, () => Promise<Service>>;
