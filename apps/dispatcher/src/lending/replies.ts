import type { JobResult } from '@drover/bus';
import { ProveResponse, RESULT_STATUS, unframe } from '@drover/cuzk';
import type { Answer, Result } from '@drover/dispatch';
import { unescape } from 'node:querystring';

/** What a worker's report comes to. All of it is the host's word. */
export function resultOf({ reply, error, lost }: JobResult): Result {
  if (lost !== undefined) return { lost };
  // gRPC percent-encodes its messages.
  if (reply === undefined) return { error: unescape(error ?? '') };
  try {
    const { result } = ProveResponse.decode(unframe(Buffer.from(reply, 'base64')));
    if (result?.status !== RESULT_STATUS.completed) return { error: result?.error_message ?? '' };
    const { proof, srs_load_ms, synthesis_ms, gpu_compute_ms } = result;
    // A copy, or a proof that is kept would keep its whole buffer.
    const bytes = Uint8Array.from(proof);
    return { proof: { bytes, timings: { srs_load_ms, synthesis_ms, gpu_compute_ms } } };
  } catch {
    return { error: "Its daemon's answer is not a ProveResponse." };
  }
}

export function responseOf(job_id: string, answer: Answer): Uint8Array {
  if ('error' in answer) {
    const result = { job_id, status: RESULT_STATUS.failed, error_message: answer.error };
    return ProveResponse.encode({ result });
  }
  const { proof, waited_ms, total_ms } = answer;
  const timings = { ...proof.timings, queue_wait_ms: Math.max(0, waited_ms), total_ms };
  const result = { job_id, status: RESULT_STATUS.completed, proof: proof.bytes, ...timings };
  return ProveResponse.encode({ result });
}
