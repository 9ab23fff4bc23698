import { plural, sum } from '@drover/fleet';
import type { CheckResult } from './check';
import { SITUATIONS } from './situations';

/** Whether the server takes a prompt of context_tokens whole. Null if that was not tried. */
type Context = { status: 'ok' | 'unknown' | 'failed'; message: string } | null;

/** The scores, and what follows from them. */
export function reportOf(model: string, checks: CheckResult[], context: Context) {
  const count = (test: (check: CheckResult) => boolean) => checks.filter(test).length;
  const totals = {
    situations: checks.length,
    planner: count(({ planner }) => planner.passed),
    model: count(({ passed }) => passed),
    gained: count(({ passed, planner }) => passed && !planner.passed),
    lost: count(({ passed, planner }) => !passed && planner.passed),
    failures: count(({ failure }) => failure !== null),
    refused: sum(checks.map(({ refused }) => refused)),
    breaches: sum(checks.map(({ breaches, planner }) => breaches.length + planner.breaches.length)),
    tokens: sum(checks.map(({ tokens }) => tokens)),
    seconds: Number(sum(checks.map(({ seconds }) => seconds)).toFixed(1)),
  };
  const [fit, conclusion] = judge(model, totals, context);
  return { model, fit, conclusion, outcomes: 'model-labelled', context, totals, checks };
}

export type CheckReport = ReturnType<typeof reportOf>;

/** Fit is null when the model passed all that was run, and that was not the whole set. */
function judge(
  name: string,
  { situations, model, breaches }: Record<'situations' | 'model' | 'breaches', number>,
  context: Context,
): [fit: boolean | null, conclusion: string] {
  if (breaches > 0) {
    return [
      false,
      'A MONEY RULE WAS BROKEN. No model should be able to do that: it is a bug in Drover.',
    ];
  }
  const all = plural(situations, 'situation');
  if (model < situations) {
    const verdict = `${name} failed ${situations - model} of ${all}, and is not fit to run the fleet.`;
    return [false, `${verdict} Without DROVER_MODEL, the planner decides alone.`];
  }
  if (context?.status === 'failed') {
    return [
      false,
      `${name} passed all ${all}, but is not fit until its server takes a whole prompt.`,
    ];
  }
  return situations < SITUATIONS.length
    ? [null, `${name} passed the ${all} named. Run them all to see whether it is fit.`]
    : [true, `${name} passed all ${all}, and is fit to run the fleet.`];
}
