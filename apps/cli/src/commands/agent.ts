import type { CheckReport, CheckResult } from '@drover/agent';
import { currentEnv, parseConfig } from '@drover/config';
import { DEFAULT_SETTINGS, plural, Settings } from '@drover/fleet';
import { Command } from 'commander';
import { numberIn } from '../terminal/arguments';
import { action, command, EXIT, Failure, type Result } from '../terminal/command';
import { colors, printStderr, Styled, type Line } from '../terminal/output';
import { table } from '../terminal/table';

export function agentCommand(): Command {
  const { minValue, maxValue } = Settings.shape.context_tokens;
  const check = command(
    'check',
    'Score the configured model beside the planner alone, in simulated situations whose expected outcomes are model-labelled. No real fleet is touched',
    'agent check',
    'agent check "a backlog" "a machine note" --json',
  )
    .argument('[situations...]', 'run only these, by their names in the table')
    .option(
      '--context-tokens <n>',
      'the setting context_tokens of the simulated fleets',
      numberIn(minValue ?? 1, maxValue ?? Infinity, true),
      DEFAULT_SETTINGS.context_tokens,
    )
    .action(action(checkFitness));
  return new Command('agent').description("The agent's model").addCommand(check);
}

async function checkFitness(
  names: string[],
  { contextTokens }: { contextTokens: number },
): Promise<Result> {
  const config = parseConfig(currentEnv());
  const agent = await import('@drover/agent');
  const { SAMPLES } = await import('@drover/simulator');
  const situations = named(agent.SITUATIONS, names);
  const model = await agent.loadModel(config);
  if (!model) {
    throw new Failure('usage', 'There is no model to check. Set DROVER_MODEL and OPENAI_BASE_URL.');
  }
  const health = await agent.checkModel(config);
  if (health.status === 'failed') throw new Failure('unreachable', health.message);

  const context = names.length === 0 ? await agent.checkContext(config, contextTokens) : null;
  if (context) printStderr(context.message);

  const setup = { samples: SAMPLES, context_tokens: contextTokens };
  const checks: CheckResult[] = [];
  for (const situation of situations) {
    const check = await agent.checkSituation(situation, model, setup);
    printStderr(`${checks.push(check)} of ${situations.length}, ${progressOf(check)}`);
  }
  const report = agent.reportOf(config.DROVER_MODEL ?? '', checks, context);
  if (report.fit === false) process.exitCode = EXIT.failed;
  return { json: report, text: [...tableOf(checks), '', ...summaryOf(report)] };
}

/** All of them, if none is named. */
function named<T extends { name: string }>(situations: T[], names: string[]): T[] {
  const known = situations.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const choices = known.map((name) => `"${name}"`).join(', ');
    throw new Failure('usage', `No situation is named "${unknown}". There are ${choices}.`);
  }
  return situations.filter(({ name }) => names.length === 0 || names.includes(name));
}

function markOf({ passed, failure, breaches }: CheckResult['planner']): string {
  if (breaches.length > 0) return 'BREACH';
  if (failure !== null) return 'ERROR';
  return passed ? 'pass' : 'FAIL';
}

const coloured = (attempt: CheckResult['planner']): Styled =>
  Styled.of(markOf(attempt), attempt.passed ? colors.green : colors.red);

const progressOf = (check: CheckResult): string =>
  `${check.name}: ${markOf(check)} in ${check.seconds.toFixed(1)} s. ${check.reason ?? ''}`.trim();

const whyOf = ({ reason, planner }: CheckResult): string =>
  [reason && `Model: ${reason}`, planner.reason && `Planner: ${planner.reason}`]
    .filter(Boolean)
    .join(' ');

const tableOf = (checks: CheckResult[]) =>
  table(checks, [
    { title: 'situation', cell: ({ name }) => name },
    { title: 'planner', cell: ({ planner }) => coloured(planner) },
    { title: 'model', cell: coloured },
    { title: 'tokens', cell: ({ tokens }) => tokens, right: true },
    { title: 'seconds', cell: ({ seconds }) => seconds.toFixed(1), right: true },
    { title: 'why', cell: whyOf },
  ]);

function summaryOf({ model, totals, context, conclusion }: CheckReport): Line[] {
  const { situations, planner, gained, lost, failures, refused, tokens, seconds } = totals;
  return [
    `The planner alone: ${planner} of ${situations}. With ${model}: ${totals.model} of ${situations}, ${gained} gained and ${lost} lost.`,
    `The model took ${tokens} tokens and ${seconds.toFixed(1)} s. The rules refused ${plural(refused, 'request')}, which costs no point.`,
    failures > 0 &&
      `ERROR: in ${plural(failures, 'situation')} the model failed and the planner took over, which earns no point.`,
    totals.breaches === 0 && 'No money rule was broken.',
    'Only what was done to the fleet is scored. The expected outcomes are model-labelled.',
    context?.message,
    '',
    conclusion,
  ].filter((line) => typeof line === 'string');
}
