import { SUBJECTS, type AgentRun, type Bus } from '@drover/bus';
import { rfc3339 } from '@drover/fleet';
import type { Logbook, Progress } from '../ports';

const PROGRESS = SUBJECTS.checkpoint('agent', 'progress');
const OWN_THREAD = SUBJECTS.thread('agent');

/** The agent's records in JetStream. */
export class BusLogbook implements Logbook {
  constructor(private readonly bus: Bus) {}

  async progress(): Promise<Progress | null> {
    const saved = (await this.bus.checkpoints.last(PROGRESS))?.value as Progress | undefined;
    if (!saved) return null;
    // A thread that was deleted, or has lost its tail, counts from a lower number again.
    return { ...saved, read_seq: Math.min(saved.read_seq, await this.bus.thread.head()) };
  }

  async saveProgress(progress: Progress): Promise<void> {
    await this.bus.checkpoints.append(PROGRESS, progress);
  }

  async run(id: string): Promise<AgentRun | null> {
    return (await this.bus.runs.last(SUBJECTS.run(id)))?.value ?? null;
  }

  async saveRun(run: AgentRun): Promise<void> {
    await this.bus.runs.append(SUBJECTS.run(run.id), run);
  }

  async say(run_id: string, text: string): Promise<void> {
    const last = await this.bus.thread.last(OWN_THREAD);
    if (last?.value.run_id === run_id) return;
    const time = rfc3339(Date.now());
    await this.bus.thread.append(OWN_THREAD, { time, role: 'agent', text, run_id });
  }
}
