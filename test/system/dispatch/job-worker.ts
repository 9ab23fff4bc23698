import { frame, ProveRequest, ProveResponse, unframe } from '@drover/cuzk';
import { overHttp } from '@drover/simulator';
import { randomUUID } from 'node:crypto';
import { eventually } from '../../support/eventually';
import { proofFor } from '../../support/grpc';

/** A running worker that takes jobs one call at a time, as the test says. */
export async function jobWorker(url, token, label) {
  const deliver = overHttp(url, token);
  const { uuid } = (await deliver({ path: '/register', body: { label, mode: 'dispatch' } })).body;
  const post = (path, body = {}) => deliver({ path, body: { uuid, ...body } });
  await post('/bench-done', { rate: 60 });
  await post('/running');

  /** Waits for a job, and gives it with the secret of its loan. */
  async function take() {
    const loan = randomUUID();
    return eventually(async () => {
      expect((await post('/jobs/next', { loan, wait_s: 1 })).body.job).toBeTruthy();
      const { body } = await post('/jobs/input', { loan });
      return { loan, ...ProveRequest.decode(unframe(body)).submit };
    });
  }

  function answer(job, result = { status: 1, proof: proofFor(job) }) {
    const reply = frame(ProveResponse.encode({ result })).toString('base64');
    return post('/jobs/result', { loan: job.loan, reply });
  }
  return { uuid, post, take, answer };
}
