import { Demand } from '@drover/fleet';
import { DispatchScenario } from '../../../../libs/dispatch/src/testing/scenario';
import { describeWith } from '../../../../test/support/programs';
import { demandOfCalls } from '../calls-demand';
import { CurioReader } from './reader';
import { usePostgres } from './testing/use-postgres';

function scenarioWith(calls, lent = 0) {
  const scenario = new DispatchScenario();
  scenario.call(...calls);
  const worker = scenario.running(1);
  for (let left = lent; left > 0; left--) scenario.take(worker);
  return scenario;
}

const poreps = (count) => Array.from({ length: count }, (_, n) => `porep-1000-${n}`);

it("makes the dispatcher's queue the feed, and a full one capped", () => {
  const demandOf = (scenario) => Demand.parse(demandOfCalls(scenario.figures, scenario.now));
  expect(demandOf(scenarioWith([...poreps(4), 'snap-1'], 1))).toMatchObject({
    source: 'dispatcher',
    pending: 4,
    running: 1,
    capped: false,
    dispatch: { for_rentals: { pending: 3 }, most_gpus: null },
  });
  expect(demandOf(scenarioWith(poreps(10)))).toMatchObject({
    capped: true,
    dispatch: { for_rentals: { arrivals_per_hr: null }, most_gpus: 4 },
  });
});

describeWith('postgres')('with both the database and the dispatcher', () => {
  const newCurio = usePostgres();
  const read = async (curio, figures) =>
    Demand.parse(await new CurioReader(curio).read({ mode: 'dispatch', figures }));

  it('a job is counted once, waits until its loan, and its caller is no prover', async () => {
    const curio = await newCurio();
    const [caller, prover] = [await curio.addMachine({ gpu: 0 }), await curio.addMachine()];
    await curio.addTasks(5, { owner: caller, waited_s: 900 });
    await curio.addTasks(1, { owner: prover });
    await curio.addTasks(7, { waited_s: 60 });
    await curio.addAttempt({ by: caller });

    // The fifth has no input yet to call with.
    expect(await read(curio, scenarioWith(poreps(4), 2).figures)).toMatchObject({
      pending: 7 + 3,
      running: 2 + 1,
      oldest_wait_s: expect.closeTo(900, -2),
      provers: [{ name: prover.address }],
      dispatch: { for_rentals: { pending: 10 }, unclaimed: 7, most_gpus: 2 },
    });
  });

  it("nothing may be rented before Curio's first call, or for the operator's Snap", async () => {
    const curio = await newCurio();
    await curio.addTasks(3);
    await curio.addTasks(40, { type: 'UpdateProve' });
    expect((await read(curio, null)).dispatch.most_gpus).toBe(0);
    expect(await read(curio, scenarioWith([]).figures)).toMatchObject({
      pending: 43,
      dispatch: { for_rentals: { pending: 3, arrivals_per_hr: null } },
    });
  });

  it('nothing is rented once Curio has stopped calling, until it claims a task again', async () => {
    const curio = await newCurio();
    await curio.addTasks(50, { waited_s: 3600 });
    const scenario = scenarioWith(poreps(1));
    scenario.hangUp(poreps(1)[0]);
    const rentable = async () => {
      const { for_rentals, most_gpus } = (await read(curio, scenario.figures)).dispatch;
      return [for_rentals.pending, most_gpus];
    };
    expect(await rentable()).toEqual([50, 1]);
    scenario.wait(660);
    expect(await rentable()).toEqual([0, 0]);
    await curio.addTasks(1, { owner: await curio.addMachine({ gpu: 0 }) });
    expect(await rentable()).toEqual([51, 1]);
  });

  it('history gives the cause of a retry, unless that is the proof', async () => {
    const curio = await newCurio();
    const [task] = await curio.addTasks(1);
    await curio.addSector({ sector_number: 77, task_id_porep: task });
    const causes = [];
    for (const error of [
      'porep failed to validate',
      'store sdr success: connection reset',
      'failed to verify proof: No cached parameters found',
    ]) {
      await curio.addAttempt({ task, error });
      causes.push(await new CurioReader(curio).retryCause('porep-1000-77'));
    }
    expect(causes).toEqual([null, expect.stringMatching(/reset/), expect.stringMatching(/cached/)]);
    expect(await new CurioReader(curio).retryCause("porep-1'; --")).toBeNull();
  });
});
