import { databaseUrl, parseConfig } from '@drover/config';
import { ReadModel } from '@drover/read-model';
import { describeWith } from '../../../test/support/programs';
import { startServices } from '../../../test/support/services';
import { projector } from '.';

describeWith('nats-server')('the projector', () => {
  it('shows a command once its event is reached', async () => {
    const drover = await startServices([projector]);
    const model = new ReadModel(databaseUrl(parseConfig(drover.env)));
    const { uuid } = await drover.send('worker.register', { caller: { auth: 'join' }, label: 'a' });
    await drover.send('operator.configure', { patch: { max_dph: 3 } });
    await model.reach(await drover.bus.log.head(), { patienceMs: 20000 });

    expect(await model.instances.current({ endedSince: 0 })).toMatchObject([{ uuid }]);
    expect(await model.instances.all()).toMatchObject([{ uuid }]);
    expect(await model.instances.at(Date.now())).toMatchObject([{ uuid }]);
    expect(await model.settings(Date.now())).toMatchObject({ max_dph: 3 });
    expect(await model.bans()).toEqual([]);
    await model.close();
    await drover.stop();
  });
});
