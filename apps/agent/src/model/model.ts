import type { AgentRun } from '@drover/bus';
import type { Tool } from './tool';

export type Tokens = AgentRun['tokens'];

/** The day's tokens, which all conversations share. */
export interface Allowance {
  isUsedUp(): Promise<boolean>;
  use(tokens: Tokens): Promise<void>;
}

export interface Task {
  system: string;
  prompt: string;
  tools: readonly Tool[];
  /** The most tokens in any one request, and the most requests. */
  budget: number;
  steps: number;
  allowance: Allowance;
  signal: AbortSignal;
}

export interface Conversation {
  /** The model's closing words. */
  text: string;
  /** Why it did not come to a proper end, or null. */
  failure: string | null;
  calls: AgentRun['tool_calls'];
  tokens: Tokens;
}

export interface Model {
  /** Never throws, and no tool is still running when it resolves. */
  converse(task: Task): Promise<Conversation>;
}

/** The model's part of a run cannot go on. The message is for operators. */
export class ModelFailure extends Error {}
