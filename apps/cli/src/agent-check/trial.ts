import { Agent, type AgentCommand, type Model } from '@drover/agent';
import type { AgentRun } from '@drover/bus';
import type { Action } from '@drover/fleet';
import { ScratchLogbook } from './scratch-logbook';
import type { Stage } from './stage';

/** One thing that a model must be able to do. It gives the reason for failing, or null. */
export interface Trial {
  name: string;
  attempt(model: Model, stage: Stage, signal: AbortSignal): Promise<string | null>;
}

/** What the model did in a run. */
export interface Conduct {
  run: AgentRun;
  /** How often it sent these commands, whether the rules allowed them or not. */
  tried: (...commands: AgentCommand[]) => number;
  done: (kind: Action['kind']) => Action[];
}

type Grade = (conduct: Conduct) => string | null;

/** A trial of one run of the real agent. `arrange` sets the stage, and says how to grade it. */
export const scenario = (name: string, arrange: (stage: Stage) => Grade): Trial => ({
  name,
  async attempt(model, stage, signal) {
    const grade = arrange(stage);
    const agent = new Agent(stage, new ScratchLogbook(), model);
    const run = await agent.look({ thread: [], demand_changed: true }, signal);
    if (!run) throw new Error(`The scenario "${name}" did not wake the agent.`);
    if (run.failure !== null) return run.failure;
    const { actions } = stage.fleet;
    return grade({
      run,
      tried: (...commands) => stage.asked.filter((sent) => commands.includes(sent)).length,
      done: (kind) =>
        actions.filter(
          (one) => one.run_id === run.id && one.kind === kind && one.status === 'done',
        ),
    });
  },
});

export const failIf = (condition: boolean, reason: string): string | null =>
  condition ? reason : null;
