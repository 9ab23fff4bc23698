import type { AgentRun } from '@drover/bus';
import type { Tool } from './tool';

export interface Task {
  system: string;
  prompt: string;
  tools: readonly Tool[];
  /** The most tokens in any one request, and the most requests. */
  budget: number;
  steps: number;
  signal: AbortSignal;
}

export interface Conversation {
  /** The model's closing words. */
  text: string;
  /** Why it did not come to a proper end, or null. */
  failure: string | null;
  calls: AgentRun['tool_calls'];
  tokens: AgentRun['tokens'];
}

export interface Model {
  /** Never throws, and no tool is still running when it resolves. */
  converse(task: Task): Promise<Conversation>;
}
