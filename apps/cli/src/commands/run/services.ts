import type { ServiceLoaders } from '@drover/runtime';

export const SERVICES = {
  controller: async () => (await import('@drover/controller')).controller,
  projector: async () => (await import('@drover/projector')).projector,
  notifier: async () => (await import('@drover/notifier')).notifier,
  provisioner: async () => (await import('@drover/provisioner')).provisioner,
  dispatcher: async () => (await import('@drover/dispatcher')).dispatcher,
  demand: async () => (await import('@drover/demand')).demand,
  agent: async () => (await import('@drover/agent')).agent,
  gateway: async () => (await import('@drover/gateway')).gateway,
} satisfies ServiceLoaders;
