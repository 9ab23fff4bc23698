import { SUBJECTS } from '@drover/bus';
import { SetupError } from '@drover/config';
import { eventually } from '../../../test/support/eventually';
import { describeWith } from '../../../test/support/programs';
import { startServices, type TestServices } from '../../../test/support/services';
import { usePostgres } from './curio/testing/use-postgres';
import { demand } from '.';

describeWith('nats-server', 'postgres')('the demand service', () => {
  const newCurio = usePostgres();
  let drover: TestServices;
  afterEach(() => drover.stop());

  const everyS = (demand_interval_s: number) =>
    drover.send('operator.configure', { patch: { demand_interval_s } });
  const expectInFeed = (figures: object) =>
    eventually(async () => {
      const latest = await drover.bus.demand.last(SUBJECTS.demand('curio'));
      expect(latest?.value).toMatchObject(figures);
    });
  const alerts = async () =>
    (await drover.bus.log.stream.read({ filter: 'fleet.alert.*' }))
      .map(({ value }) => value)
      .filter(({ data }) => data.key === 'service:demand:unreadable')
      .map(({ type, data }) => `${type}: ${data.message}`);
  const warnings = () =>
    drover.logged
      .filter(({ service, level }) => service === 'demand' && level === 'warn')
      .map(({ msg }) => msg);

  it('publishes at once, and follows a changed interval in the middle of a pause', async () => {
    const curio = await newCurio({ schema: 'cluster_2' });
    await curio.addTasks(4);
    await curio.sql('DROP TABLE sectors_snap_pipeline');
    drover = await startServices([], { DROVER_CURIO_URL: curio.url });
    await everyS(3600);
    await drover.run(demand, { DROVER_CURIO_SCHEMA: 'cluster_2' });
    await expectInFeed({ source: 'curio', pending: 4 });

    await curio.addTasks(2);
    await everyS(1);
    await expectInFeed({ pending: 6 });
    expect(warnings()).toEqual([expect.stringContaining('sectors_snap_pipeline')]);
    expect(await alerts()).toEqual([]);
  });

  it('publishes nothing while Curio is unreadable, says why once, alerts, and recovers', async () => {
    const curio = await newCurio();
    await curio.addTasks(4);
    await curio.sql('ALTER TABLE harmony_task RENAME TO away');
    drover = await startServices([demand], { DROVER_CURIO_URL: curio.url });
    await everyS(1);

    // A failed reading is a transaction that the server rolled back.
    const failures =
      'SELECT xact_rollback FROM pg_stat_database WHERE datname = current_database()';
    await eventually(
      async () => expect(Number((await curio.sql(failures))[0].xact_rollback)).toBeGreaterThan(1),
      { intervalMs: 200 },
    );
    expect(await drover.bus.demand.head()).toBe(0);
    await eventually(async () =>
      expect(await alerts()).toEqual([expect.stringMatching(/raised.*unknown.*harmony_task/)]),
    );

    await curio.sql('ALTER TABLE away RENAME TO harmony_task');
    await expectInFeed({ pending: 4 });
    expect(warnings()).toEqual([expect.stringContaining('"harmony_task" does not exist')]);
    await eventually(async () => expect((await alerts()).at(-1)).toMatch(/alert.cleared/));
  });

  it('alerts when only a lesser figure is denied, and publishes the rest', async () => {
    const curio = await newCurio();
    await curio.addTasks(4);
    await curio.sql(`CREATE ROLE partial LOGIN; GRANT USAGE ON SCHEMA curio TO partial;
      GRANT SELECT ON ALL TABLES IN SCHEMA curio TO partial;
      REVOKE SELECT ON harmony_task_history FROM partial`);
    const DROVER_CURIO_URL = curio.url.replace('postgres@', 'partial@');
    drover = await startServices([demand], { DROVER_CURIO_URL });
    await everyS(1);

    await expectInFeed({ pending: 4, arrivals_per_hr: null });
    await eventually(async () =>
      expect(await alerts()).toEqual([expect.stringMatching(/denied.*harmony_task_history/)]),
    );
  });

  it('is idle without Curio, and refuses a malformed URL', async () => {
    drover = await startServices([demand]);
    const malformed = drover.run(demand, { DROVER_CURIO_URL: 'postgres://u@a,,b/db' });
    await expect(malformed).rejects.toBeInstanceOf(SetupError);
    await drover.replicas['demand'].stop();
    expect([await drover.bus.demand.head(), warnings()]).toEqual([0, []]);
  });
});
