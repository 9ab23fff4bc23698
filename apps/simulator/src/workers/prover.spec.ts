import { Heartbeat, HOUR, MINUTE } from '@drover/fleet';
import { ORDINARY_MACHINE } from '../market/machine';
import { heartbeatOf } from './heartbeat';
import { Prover } from './prover';

function twoHoursOf(fault) {
  const [lines, beats] = [[], []];
  const prover = new Prover({ ...ORDINARY_MACHINE, fault }, (_, line) => lines.push(line), 0);
  for (let now = 0; now <= 2 * HOUR; now += MINUTE) {
    prover.advance(now, () => ({ id: 'task' }));
    beats.push(Heartbeat.parse(heartbeatOf(prover, 250)));
  }
  return { beats, last: beats.at(-1), log: lines.join('\n') };
}

it("proves at its machine's true speed", () => {
  const { last } = twoHoursOf(null);
  expect(Math.abs(last.proofs_done - 130)).toBeLessThanOrEqual(1);
  expect(last.cuzk.gpu_workers).toMatchObject([{ state: 'proving' }]);
});

it('is killed by the watchdog near the memory limit, restarts twice, and gives up', () => {
  const { beats, last, log } = twoHoursOf('watchdog');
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
