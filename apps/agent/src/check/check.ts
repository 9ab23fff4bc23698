import { SECOND } from '@drover/fleet';
import type { Model } from '../model/model';
import { Sandbox, type BootWorker } from './sandbox';
import { TRIALS } from './trials';

export interface TrialResult {
  name: string;
  passed: boolean;
  reason: string | null;
  seconds: number;
  tokens: number;
}

/** Puts the model through each trial in turn, each on a fleet of its own. */
export async function* runTrials(
  model: Model,
  bootWorker: BootWorker,
  trials = TRIALS,
): AsyncGenerator<TrialResult> {
  for (const trial of trials) {
    let tokens = 0;
    const counted: Model = {
      async converse(task) {
        const conversation = await model.converse(task);
        tokens += conversation.tokens.input + conversation.tokens.output;
        return conversation;
      },
    };
    const began = performance.now();
    const reason = await trial.attempt(
      counted,
      new Sandbox(Date.now(), bootWorker),
      new AbortController().signal,
    );
    const seconds = Number(((performance.now() - began) / SECOND).toFixed(1));
    yield { name: trial.name, passed: reason === null, reason, seconds, tokens };
  }
}
