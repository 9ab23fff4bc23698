import type { TrialResult } from '@drover/agent';
import { currentEnv, parseConfig } from '@drover/config';
import { Command } from 'commander';
import { action, command, EXIT, Failure, type Result } from '../terminal/command';
import { colors, printStderr, Styled } from '../terminal/output';
import { table } from '../terminal/table';

export function agentCommand(): Command {
  const check = command(
    'check',
    'Test whether the configured model is fit to run the fleet. No real fleet is touched',
    'agent check',
  ).action(action(checkFitness));
  return new Command('agent').description("The agent's model").addCommand(check);
}

async function checkFitness(): Promise<Result> {
  const config = parseConfig(currentEnv());
  const { checkModel, loadModel, runTrials, TRIALS } = await import('@drover/agent');
  const { bootWorker } = await import('@drover/simulator');
  const model = await loadModel(config);
  if (!model) {
    throw new Failure('usage', 'There is no model to check. Set DROVER_MODEL and OPENAI_BASE_URL.');
  }
  const health = await checkModel(config);
  if (health.status === 'failed') throw new Failure('unreachable', health.message);

  const results: TrialResult[] = [];
  for await (const result of runTrials(model, bootWorker)) {
    results.push(result);
    if (process.stderr.isTTY) printStderr(`${results.length} of ${TRIALS.length}: ${result.name}`);
  }
  const failed = results.filter(({ passed }) => !passed).length;
  if (failed > 0) process.exitCode = EXIT.failed;
  const name = config.DROVER_MODEL ?? '';
  const conclusion =
    failed === 0
      ? `${name} passed all ${results.length} checks, and is fit to run the fleet.`
      : `${name} failed ${failed} of ${results.length} checks. Without DROVER_MODEL, the planner decides alone.`;
  return {
    json: { model: name, fit: failed === 0, checks: results },
    text: [...tableOf(results), '', conclusion],
  };
}

const tableOf = (results: TrialResult[]) =>
  table(results, [
    { title: 'check', cell: ({ name }) => name },
    {
      title: 'result',
      cell: ({ passed }) =>
        passed ? Styled.of('pass', colors.green) : Styled.of('FAIL', colors.red),
    },
    { title: 'seconds', cell: ({ seconds }) => seconds.toFixed(1), right: true },
    { title: 'tokens', cell: ({ tokens }) => tokens, right: true },
    { title: 'why', cell: ({ reason }) => reason ?? '' },
  ]);
