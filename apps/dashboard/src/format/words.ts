import type { Mode } from '@drover/fleet';

export { gpus, KILL_CAUSES, nameOf } from '@drover/api';

export const MODES: Record<Mode, { label: string; meaning: string }> = {
  observe: { label: 'Observe', meaning: 'The agent records what it would do, and does nothing.' },
  approve: { label: 'Approve', meaning: 'The agent asks you before each launch and stop.' },
  auto: {
    label: 'Auto',
    meaning: 'The agent rents and stops workers by itself, within the budget.',
  },
};

/** Joins what is known with dots. */
export const dotted = (...parts: (string | null | undefined | false)[]): string =>
  parts.filter(Boolean).join(' · ');

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
