import { HOUR, SECOND } from '@drover/fleet';
import { PretendCurio, proofOf } from './curio';

it('keeps no more calls open than MaxPending, and takes only the proof of the right input', () => {
  const curio = new PretendCurio(2);
  curio.post(3);
  const [first, second, ...others] = curio.claim(0);
  expect(others).toEqual([]);

  const proof = proofOf(first.submit.vanilla_proof);
  expect([curio.answered(first, proof, 0), curio.answered(second, proof, 0)]).toEqual([
    true,
    false,
  ]);
  expect(curio.claim(SECOND)).not.toContain(second);
  expect(curio.claim(2 * SECOND)).toEqual([second]);
});

it('gives a task up after ten attempts', () => {
  const curio = new PretendCurio(1);
  curio.post();
  let attempts = 0;
  for (let task; ([task] = curio.claim(attempts * HOUR)), task;) {
    curio.answered(task, null, attempts++ * HOUR);
  }
  expect([attempts, curio.counts.given_up]).toEqual([10, 1]);
});
