import { z } from 'zod';
import { nothingNew, record, rule } from '../decision';
import { newEvent } from '../events';
import * as field from '../model/fields';

const tokens = z.number().int().nonnegative();

/** They are spent already, so no mode, freeze or cap refuses the report. */
export const reportTokens = rule(
  z.object({ input: tokens, output: tokens, key: field.key }),
  (fleet, report) =>
    fleet.tokens.keys.includes(report.key)
      ? nothingNew()
      : record(newEvent('drover.agent.used_tokens', 'agent', { actor: 'agent', ...report })),
);
