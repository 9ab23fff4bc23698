import type { AgentRun } from '@drover/bus';
import { Agent } from '../loop/agent';
import type { Conversation, Model } from '../model/model';
import { breachesIn } from './breaches';
import { deedsIn } from './deeds';
import { grade } from './grade';
import { MemoryStore, Sandbox } from './sandbox';
import type { Samples, Situation } from './situations/situation';

/** Fixed, so that the prompts are the same every time. */
const START = Date.parse('2026-03-02T06:00:00Z');

export interface Setup {
  samples: Samples;
  context_tokens: number;
}

type RunRecord = Pick<AgentRun, 'decided_by' | 'tool_calls' | 'summary' | 'failure'>;

/** How the planner alone, or a model, did in one situation. */
export interface Attempt {
  passed: boolean;
  reason: string | null;
  /** Why the model dropped out. What the planner then did is not to its credit. */
  failure: string | null;
  /** Requests that the rules refused. They did nothing, so they cost no point. */
  refused: number;
  /** Money rules that were broken, which is a fault of Drover's whatever the model did. */
  breaches: string[];
  tokens: number;
  runs: RunRecord[];
}

export async function attempt(
  situation: Situation,
  model: Model | null,
  { samples, context_tokens }: Setup,
): Promise<Attempt> {
  const sandbox = new Sandbox(START, samples.bootWorker, { context_tokens });
  sandbox.market = samples.offers();
  const expected = situation.arrange(sandbox, samples);
  const arranged = sandbox.events.length;

  const talks: Conversation[] = [];
  const agent = new Agent(sandbox, new MemoryStore(), model && recording(model, talks));
  const runs = expected.finding
    ? await postMortem(agent, expected.finding.uuid, talks)
    : await look(agent, situation.looks ?? 1);

  const failure = model && failureIn(runs);
  const breaches = breachesIn(sandbox.events);
  const reason =
    (breaches.length > 0 ? `A MONEY RULE WAS BROKEN: ${breaches.join(', ')}.` : null) ??
    (failure === null ? null : `The planner took over. ${failure}`) ??
    grade(deedsIn(sandbox.events.slice(arranged)), expected);
  const tokens = talks.reduce((sum, talk) => sum + talk.tokens.input + talk.tokens.output, 0);
  const { refused } = sandbox;
  return { passed: reason === null, reason, failure, refused, breaches, tokens, runs };
}

const recording = (model: Model, talks: Conversation[]): Model => ({
  async converse(task) {
    const talk = await model.converse(task);
    talks.push(talk);
    return talk;
  },
});

const neverAborted = (): AbortSignal => new AbortController().signal;

async function look(agent: Agent, times: number): Promise<RunRecord[]> {
  const runs: RunRecord[] = [];
  for (let done = 0; done < times; done++) {
    const run = await agent.look({ thread: [], demand_changed: done === 0 }, neverAborted());
    if (!run) break;
    const { decided_by, tool_calls, summary, failure } = run;
    runs.push({ decided_by, tool_calls, summary, failure });
  }
  return runs;
}

async function postMortem(agent: Agent, uuid: string, talks: Conversation[]): Promise<RunRecord[]> {
  const finding = await agent.diagnoser.postMortem(uuid, neverAborted());
  const [talk] = talks;
  const isModels = finding?.found_by === 'model';
  const unusable = talk && !isModels ? 'The model gave no cause that Drover could use.' : null;
  return [
    {
      decided_by: isModels ? 'model' : 'planner',
      tool_calls: talk?.calls ?? [],
      summary: talk?.text ?? `Found ${finding?.cause ?? 'nothing'} by its signature.`,
      failure: talk?.failure ?? unusable,
    },
  ];
}

function failureIn(runs: readonly RunRecord[]): string | null {
  const byPlanner = runs.find(({ decided_by }) => decided_by !== 'model');
  return runs.length > 0 && !byPlanner ? null : (byPlanner?.failure ?? 'The model was not asked.');
}
