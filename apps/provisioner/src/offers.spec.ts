import { MINUTE } from '@drover/fleet';
import { Scene } from '../../../test/simulation/scene';

const offerIds = async (scene) => (await scene.ask('offers', {})).offers.map(({ id }) => id);

it.each([64, 800])('finds the one good offer behind %d on banned machines', async (count) => {
  const scene = new Scene({ machines: [...Array(count).fill({ dph_base: 0.2 }), {}] });
  for (let index = 1; index <= count; index++) {
    await scene.send('operator.ban', { machine_id: String(100 + index) });
  }
  expect(await offerIds(scene)).toContain(1001 + count);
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
  expect(await offerIds(new Scene({ machines, settings }))).toEqual(ids);
});

it("counts the offer's share of the cores, and not the machine's", async () => {
  const machines = [{ cpu_cores: 128, cpu_cores_effective: 16 }, {}];
  expect(await offerIds(new Scene({ machines }))).toEqual([1002]);
});

it('drops an offer from an old answer once it is found to be gone', async () => {
  const scene = new Scene();
  await offerIds(scene);
  await scene.pass(2 * MINUTE);
  scene.market.machines.delete([...scene.market.machines][0]);
  scene.market.faults.always('search', 'search_quota');
  await scene.ask('quote', { offer_id: 1001, disk_gb: 250 });
  expect(await offerIds(scene)).not.toContain(1001);
});
