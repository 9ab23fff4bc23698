import type { Model } from '@drover/agent';
import { SECOND } from '@drover/fleet';
import { SCENARIOS } from './scenarios';
import { SKILLS } from './skills';
import { Stage } from './stage';

export interface Mark {
  name: string;
  passed: boolean;
  reason: string | null;
  seconds: number;
  tokens: number;
}

export const TRIALS = [...SKILLS, ...SCENARIOS];

/** Puts the model through each trial in turn, each on a fleet of its own. */
export async function* examine(model: Model, trials = TRIALS): AsyncGenerator<Mark> {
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
      new Stage(Date.now()),
      new AbortController().signal,
    );
    const seconds = Number(((performance.now() - began) / SECOND).toFixed(1));
    yield { name: trial.name, passed: reason === null, reason, seconds, tokens };
  }
}
