import { MINUTE } from '@drover/fleet';
import { ScriptedWorld } from '../../../test/simulation/scripted-world';

const offerIds = async (world) => (await world.ask('offers', {})).offers.map(({ id }) => id);

it.each([64, 800])('finds the one good offer behind %d on banned machines', async (count) => {
  const world = new ScriptedWorld({ machines: [...Array(count).fill({ dph_base: 0.2 }), {}] });
  for (let index = 1; index <= count; index++) {
    await world.send('operator.ban', { machine_id: String(100 + index) });
  }
  expect(await offerIds(world)).toContain(1001 + count);
});

it.each([
  [{}, [1002, 1003, 1004]],
  [{ proof_kinds: 'porep,snap' }, [1003, 1004]],
  [{ worker_mode: 'custom' }, [1004]],
  [{ params_timeout_s: 600 }, []],
  [{ params_gb: 1 }, [1001, 1002, 1003, 1004]],
])('with %j, asks for the bandwidth that the parameters need', async (changes, ids) => {
  const settings = { worker_mode: 'dispatch', ...changes };
  const machines = [70, 110, 200, 300].map((inet_down) => ({ inet_down }));
  expect(await offerIds(new ScriptedWorld({ machines, settings }))).toEqual(ids);
});

it("counts the offer's share of the cores, and not the machine's", async () => {
  const machines = [{ cpu_cores: 128, cpu_cores_effective: 16 }, {}];
  expect(await offerIds(new ScriptedWorld({ machines }))).toEqual([1002]);
});

it('drops an offer from an old answer once it is found to be gone', async () => {
  const world = new ScriptedWorld();
  await offerIds(world);
  await world.pass(2 * MINUTE);
  world.market.machines.delete([...world.market.machines][0]);
  world.market.faults.always('search', 'search_quota');
  await world.ask('quote', { offer_id: 1001, disk_gb: 250 });
  expect(await offerIds(world)).not.toContain(1001);
});
