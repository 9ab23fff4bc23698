import { Heartbeat, HOUR, MINUTE } from '@drover/fleet';
import { ORDINARY_MACHINE } from '../market/machine';
import { ProofQueue } from '../queue/proof-queue';
import { heartbeatOf } from './heartbeat';
import { Prover } from './prover';

function twoHoursOf(fault) {
  const [queue, lines, beats] = [new ProofQueue(), [], []];
  queue.post(0, 500);
  const prover = new Prover(
    { ...ORDINARY_MACHINE, fault },
    queue,
    (_, line) => lines.push(line),
    0,
  );
  for (let now = 0; now <= 2 * HOUR; now += MINUTE) {
    prover.advance(now);
    beats.push(Heartbeat.parse(heartbeatOf(prover, 250)));
  }
  return { beats, last: beats.at(-1), log: lines.join('\n'), figures: queue.figures(2 * HOUR) };
}

it("drains the queue at its machine's true speed", () => {
  const { last, figures } = twoHoursOf(null);
  expect(Math.abs(last.proofs_done - 130)).toBeLessThanOrEqual(1);
  expect(figures).toMatchObject({ running: 1, pending: 499 - last.proofs_done });
  expect(last.cuzk.gpu_workers).toMatchObject([{ state: 'proving' }]);
});

it('reports the proofs of a real hour, however fast its own time runs', () => {
  const queue = new ProofQueue();
  queue.post(0, 2000);
  const prover = new Prover(ORDINARY_MACHINE, queue, () => undefined, 0);
  prover.advance(20 * HOUR);
  expect(heartbeatOf(prover, 250, 20).proofs_done).toBe(65);
});

it('is killed by the watchdog near the memory limit, restarts twice, and gives up', () => {
  const { beats, last, log, figures } = twoHoursOf('watchdog');
  const share = ({ host }) => host.mem_used_bytes / host.mem_limit_bytes;
  const death = beats.findIndex(({ prover_up }) => !prover_up);
  expect(share(beats[10])).toBeLessThan(0.8);
  expect(share(beats[death - 1])).toBeGreaterThan(0.9);
  expect(beats[death]).toMatchObject({
    gave_up: false,
    cuzk: null,
    host: { prover_exit_code: 137 },
  });
  expect(last).toMatchObject({ prover_up: false, gave_up: true, host: { prover_restarts: 2 } });
  expect(log).not.toContain('ERROR');
  expect(figures).toMatchObject({ running: 0, pending: 500 - last.proofs_done });
});

it('loses its GPU in a driver crash, and says so in its log', () => {
  const { last, log } = twoHoursOf('driver_crash');
  expect(last).toMatchObject({ gave_up: true, host: { gpus: [], prover_exit_code: 134 } });
  expect(log).toContain('GPU has fallen off the bus');
});

it('can stay up and busy while it completes nothing', () => {
  const { beats, last } = twoHoursOf('stuck');
  expect(last).toMatchObject({ prover_up: true, busy: true, proofs_done: beats[60].proofs_done });
});
