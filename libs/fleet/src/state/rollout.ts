import type { z } from 'zod';
import type { FleetEvent, RolloutEnd } from '../events';
import type { Instant } from '../model/time';
import { isOutbid, type Instance } from './instance';

export interface RolloutStep {
  predecessor: string;
  successor: string;
  /** Why the successor was killed. */
  failure?: string;
}

export interface Rollout {
  id: number;
  status: 'running' | z.infer<typeof RolloutEnd>;
  by: string | null;
  started_at: Instant;
  ended_at: Instant | null;
  /** Why it ended. */
  reason: string | null;
  replaced: number;
  step: RolloutStep | null;
}

/** `instance` is the one that the event is about, as it was before. */
export function evolveRollout(
  rollout: Rollout | null,
  { type, subject, data, time }: FleetEvent,
  instance: Instance | undefined,
): Rollout | null {
  if (type === 'drover.rollout.started') {
    const { id, by = null } = data;
    const blank = { ended_at: null, reason: null, replaced: 0, step: null };
    return { id, status: 'running', by, started_at: Date.parse(time), ...blank };
  }
  if (rollout?.status !== 'running') return rollout;
  switch (type) {
    case 'drover.instance.launching':
      return data.replaces
        ? { ...rollout, step: { predecessor: data.replaces, successor: subject } }
        : rollout;
    case 'drover.instance.killed': {
      if (!instance || rollout.step?.successor !== subject) return rollout;
      // An offer that had gone, or a bid that lost, says nothing about the new settings.
      const wasUntried =
        isOutbid(instance) || (!instance.rental && data.cause === 'launch_failed' && !data.fault);
      return { ...rollout, step: wasUntried ? null : { ...rollout.step, failure: data.reason } };
    }
    case 'drover.rollout.replaced':
      return { ...rollout, replaced: rollout.replaced + 1, step: null };
    case 'drover.rollout.ended': {
      const { status, reason } = data;
      return { ...rollout, status, reason, ended_at: Date.parse(time), step: null };
    }
    default:
      return rollout;
  }
}

/** It stands in for its predecessor, so it is not yet capacity of its own, nor a surplus. */
export const isSuccessor = (
  {
    rollout,
    instances,
  }: { rollout: Rollout | null; instances: { get(uuid: string): Instance | undefined } },
  { uuid }: Instance,
): boolean => {
  if (rollout?.step?.successor !== uuid) return false;
  const state = instances.get(rollout.step.predecessor)?.state ?? 'killed';
  return state !== 'killed' && state !== 'draining';
};
