import { LEGACY, NOON, Scenario } from '../testing/scenario';
import { deadlineOf } from './health';

const LONG_AGO = '2020-03-01T10:00:00.000Z';

/** The fleet after these commands, and what the last of them gave. */
function run(...commands) {
  const scenario = new Scenario();
  const outcomes = commands.map(([name, command]) => scenario.send(name, command));
  return { ...outcomes.at(-1), fleet: scenario.fleet };
}

const importing = (batch) => ['operator.import', batch];
const registering = (label) => ['worker.register', { caller: LEGACY, label }];
const worker = {
  ...{ uuid: 'old', label: 'C.7', runner_id: 1, state: 'registered', min_rate: 50 },
  ...{ registered_at: LONG_AGO, params_done_at: null, bench_done_at: null, bench_rate: null },
  ...{ kill: null, rental: null },
};
const result = (bench_rate) => ({
  ...{ gpu_name: 'RTX 4090', num_gpus: 1, cpu_ram_mb: null, measured_at: LONG_AGO },
  bench_rate,
});
const machine = (more) =>
  importing({ machines: [{ machine_id: '9', ban: null, results: [], ...more }] });
const ban = { reason: 'ECC', at: LONG_AGO };

describe('importing', () => {
  it("restarts a live worker's deadline, and gives it its identity back", () => {
    const { fleet, reply } = run(importing({ instances: [worker] }), registering('C.7'));
    const hearing = { health: undefined, listening_since: NOON };
    expect(deadlineOf(fleet.instances.get('old'), fleet.settings, hearing).at).toBe(
      NOON + 5_400_000,
    );
    expect(reply).toEqual({ uuid: 'old', runner_id: 1 });
  });

  it('adds nothing the second time, and leaves a lifted ban lifted', () => {
    const all = [
      importing({ last_runner_id: 9, instances: [worker] }),
      machine({ ban, results: [result(60)] }),
    ];
    for (const again of all) {
      expect(run(...all, ['operator.unban', { machine_id: '9' }], again).recorded).toEqual([]);
    }
  });

  it('takes a ban and a better benchmark from a later copy', () => {
    const { fleet, reply } = run(
      machine({ results: [result(60)] }),
      machine({ ban, results: [result(70)] }),
    );
    expect(reply).toMatchObject({ bad_hosts: 1, host_perf: 1 });
    expect(fleet.machines.get('9')).toMatchObject({
      ban: { reason: 'ECC' },
      results: { '1x RTX 4090': { best_rate: 70 } },
    });
  });

  it.each([
    ['C.7', 'old is imported as killed: its worker is now'],
    ['C.8', 'old shares the runner id 1 with'],
  ])('tells of a clash with the worker %s, which registered first', (label, remark) => {
    const { fleet, reply } = run(registering(label), importing({ instances: [worker] }));
    const joined = fleet.instances.find(({ origin }) => origin === 'joined');
    expect(reply.remarks).toEqual([`${remark} ${joined.uuid}`]);
  });
});
