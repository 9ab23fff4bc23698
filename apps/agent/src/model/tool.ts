import { z } from 'zod';

export interface Tool {
  name: string;
  description: string;
  schema: z.ZodType;
  /** Takes arguments that `schema` has accepted. */
  run(call: unknown, signal: AbortSignal): Promise<string>;
}

export function defineTool<Shape extends z.ZodRawShape>(
  name: string,
  description: string,
  shape: Shape,
  run: (call: z.output<z.ZodObject<Shape>>, signal: AbortSignal) => Promise<string>,
): Tool {
  return { name, description, schema: z.object(shape), run };
}

/** Bounds and patterns would cost tokens, and some servers refuse them. Calls are still held to them. */
const TOLD = new Set(['type', 'enum']);

const isHidden = (rules: boolean | { [rule: string]: unknown }): boolean =>
  typeof rules === 'object' && rules.hidden === true;

/** A tool as the chat-completions API takes it. */
export function specOf({ name, description, schema }: Tool) {
  const { properties = {}, required = [] } = z.toJSONSchema(schema);
  const shown = Object.entries(properties).filter(([, rules]) => !isHidden(rules));
  const brief = shown.map(([field, rules]): [string, object] => [
    field,
    Object.fromEntries(Object.entries(rules).filter(([rule]) => TOLD.has(rule))),
  ]);
  const parameters = { type: 'object' as const, properties: Object.fromEntries(brief), required };
  return { type: 'function', function: { name, description, parameters } };
}
