import type { CurioOptions } from './database';
import { CurioReader } from './reader';

export interface CurioCheck {
  ok: boolean;
  /** What the queue holds, or what to fix. */
  message: string;
  /** The figures that Drover will have to do without. */
  warnings: string[];
}

/** Reads Curio once, as the demand service would. Never rejects. */
export async function checkCurio(options: CurioOptions): Promise<CurioCheck> {
  try {
    const { pending, running, warnings = [] } = await new CurioReader(options).read();
    return { ok: true, message: `Proofs: ${pending} pending, ${running} running.`, warnings };
  } catch (error) {
    return { ok: false, message: (error as Error).message, warnings: [] };
  }
}
