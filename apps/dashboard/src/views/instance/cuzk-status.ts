import { z } from 'zod';

const LONGEST_LIST = 64;

const figure = z.number().nullable().catch(null);
const word = z
  .union([z.string(), z.number().transform(String)])
  .nullable()
  .catch(null);

const lenient = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess(
    (value) => (typeof value === 'object' && value !== null && !Array.isArray(value) ? value : {}),
    z.object(shape),
  );

const listOf = <Item extends z.ZodType>(item: Item) =>
  z
    .preprocess(
      (value): unknown => (Array.isArray(value) ? value.slice(0, LONGEST_LIST) : []),
      z.array(item),
    )
    .catch([]);

/** A host can send anything as its status. What does not fit is unknown, and the rest is kept. */
export const CuzkStatus = lenient({
  uptime_secs: figure,
  memory: lenient({ total_bytes: figure, used_bytes: figure }),
  synthesis: lenient({ max_concurrent: figure, active: figure }),
  pipelines: listOf(
    lenient({
      job_id: word,
      proof_kind: word,
      started_secs_ago: figure,
      total_partitions: figure,
      partitions_done: figure,
    }),
  ),
  gpu_workers: listOf(
    lenient({
      gpu_ordinal: figure,
      state: word,
      current_job: word,
      current_partition: figure,
      busy_secs: figure,
    }),
  ),
  counters: lenient({ total_completed: figure, total_failed: figure, queue_depth: figure }),
});
export type CuzkStatus = z.infer<typeof CuzkStatus>;
