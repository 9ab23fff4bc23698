import type { Endpoint } from '@drover/config';
import { CuzkClient, RESULT_STATUS } from '@drover/cuzk';
import type { PretendCurio } from './curio';

const CLAIM_EVERY_MS = 100;

/** Has it call a dispatcher over gRPC, on the real clock. Returns how to stop that. */
export function startCurio(curio: PretendCurio, dispatcher: Endpoint): () => void {
  const client = new CuzkClient(dispatcher);
  const timer = setInterval(() => {
    for (const task of curio.claim(Date.now())) {
      void client
        .prove(task.submit)
        .then((result) => (result?.status === RESULT_STATUS.completed ? result.proof : null))
        .catch(() => null)
        .then((proof) => curio.answered(task, proof, Date.now()));
    }
  }, CLAIM_EVERY_MS);
  return () => {
    clearInterval(timer);
    client.close();
  };
}
