import { createHash } from 'node:crypto';

const BYTES = { porep: 1920, snap: 3072 };

/** Stands for a SNARK: it has the right length, and fits only its own input. */
export const proofOf = (input: Uint8Array, kind: keyof typeof BYTES = 'porep'): Buffer =>
  Buffer.alloc(BYTES[kind], createHash('sha256').update(input).digest());
