import type { Logbook, Progress } from '@drover/agent';
import type { AgentRun } from '@drover/bus';

/** The agent's records, in memory. */
export class ScratchLogbook implements Logbook {
  readonly runs = new Map<string, AgentRun>();
  /** By the id of the run that spoke. */
  readonly said = new Map<string, string>();

  private saved: Progress | null = null;

  progress(): Promise<Progress | null> {
    return Promise.resolve(this.saved);
  }

  saveProgress(progress: Progress): Promise<void> {
    this.saved = progress;
    return Promise.resolve();
  }

  run(id: string): Promise<AgentRun | null> {
    return Promise.resolve(this.runs.get(id) ?? null);
  }

  saveRun(run: AgentRun): Promise<void> {
    this.runs.set(run.id, run);
    return Promise.resolve();
  }

  say(runId: string, text: string): Promise<void> {
    if (!this.said.has(runId)) this.said.set(runId, text);
    return Promise.resolve();
  }
}
