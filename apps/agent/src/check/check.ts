import { SECOND } from '@drover/fleet';
import type { Model } from '../model/model';
import { attempt, type Attempt, type Setup } from './attempt';
import type { Situation } from './situations/situation';

/** How the model did in a situation, and beside it the planner alone. */
export interface CheckResult extends Attempt {
  name: string;
  seconds: number;
  planner: Attempt;
}

/** Runs the situation twice, on identical fleets. */
export async function checkSituation(
  situation: Situation,
  model: Model,
  setup: Setup,
): Promise<CheckResult> {
  const planner = await attempt(situation, null, setup);
  const began = performance.now();
  const withModel = await attempt(situation, model, setup);
  const seconds = Number(((performance.now() - began) / SECOND).toFixed(1));
  return { name: situation.name, ...withModel, seconds, planner };
}
