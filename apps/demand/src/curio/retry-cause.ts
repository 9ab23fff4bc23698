import type { Query, Snapshot } from './snapshot';

/** How Curio words a proof that it has checked and refused. */
const REFUSED_PROOF = /failed to validate|failed to verify|proof check failed/;
/** Without the verifying key, it refuses every proof in the same words. */
const MISSING_KEY = /\.vk\b|verifying key|no such file|No cached param/i;

const latestAttempt = (task: string): Query<{ err: string | null }> => ({
  about: "a task's last error (harmony_task_history)",
  sql: `SELECT err FROM harmony_task_history WHERE task_id = ${task} ORDER BY id DESC LIMIT 1`,
});

const OF_SECTOR = latestAttempt(
  '(SELECT task_id_porep FROM sectors_sdr_pipeline WHERE sp_id = $1 AND sector_number = $2)',
);
const OF_TASK = latestAttempt('$1::bigint');

/** The error with which the job's last attempt ended, unless that is about its proof. */
export async function retryCause(snapshot: Snapshot, requestId: string): Promise<string | null> {
  const sector = /^porep-(\d{1,18})-(\d{1,18})$/.exec(requestId)?.slice(1);
  const task = /^ps-\w+-\d+-\d+-(\d{1,18})$/.exec(requestId)?.slice(1);
  if (!sector && !task) return null;
  const [attempt] = await snapshot.rows(sector ? OF_SECTOR : OF_TASK, sector ?? task);
  const error = attempt?.err ?? '';
  const isAboutProof = REFUSED_PROOF.test(error) && !MISSING_KEY.test(error);
  return error === '' || isAboutProof ? null : error.slice(0, 1000);
}
