import { span } from '@drover/api';
import { usd } from '@drover/fleet';

export const timeBetween = (from: string, to: string): string =>
  span((Date.parse(to) - Date.parse(from)) / 1000);

/** RFC 3339, to the second. */
export const timestamp = (time: string | number): string =>
  new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');

type Maybe = number | null | undefined;

export const perProof = (amount: Maybe): string | null => (amount ? usd(amount, 4) : null);

export const rate = (figure: Maybe): string | null => figure?.toFixed(1) ?? null;

export const gpus = (hardware: { gpu_name: string | null; num_gpus?: Maybe }): string | null =>
  hardware.gpu_name && `${hardware.num_gpus ? `${hardware.num_gpus}x ` : ''}${hardware.gpu_name}`;

/** Enough of a uuid to name the instance in a command. */
export const shortUuid = (uuid: string): string => uuid.slice(0, 8);

/** "booting $0.41, working $1.20", without what cost nothing. */
export const costBreakdown = (parts: Record<string, number>): string =>
  Object.entries(parts)
    .filter(([, amount]) => amount >= 0.005)
    .map(([name, amount]) => `${name} ${usd(amount)}`)
    .join(', ');
