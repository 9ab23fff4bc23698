import { BEGINNING, Unavailable } from '@drover/bus';
import { Module } from '@nestjs/common';
import { eventually } from '../../../test/support/eventually';
import { describeWith } from '../../../test/support/programs';
import { startServices } from '../../../test/support/services';
import { startConsumer, startResponder } from './nest';

describeWith('nats-server')("a responder's start-up and shut-down hooks", () => {
  async function hooksCalled({ failedStarts }) {
    const calls = [];
    const hooks = {
      onModuleInit() {
        calls.push('init');
        if (failedStarts-- > 0) throw new Unavailable('NATS is away.');
      },
      onModuleDestroy: () => calls.push('destroy'),
    };
    @Module({ providers: [{ provide: 'hooks', useValue: hooks }] })
    class Hooked {}

    const service = { name: 'agent', start: (runtime) => startResponder(runtime, Hooked) };
    await (await startServices([service])).stop();
    return calls;
  }

  it('run once each', async () => {
    expect(await hooksCalled({ failedStarts: 0 })).toEqual(['init', 'destroy']);
  });

  it('clean up after a start that meets an outage, which is then tried again', async () => {
    expect(await hooksCalled({ failedStarts: 1 })).toEqual(['init', 'destroy', 'init', 'destroy']);
  });
});

describeWith('nats-server')('a consumer that keeps failing', () => {
  it('is called stuck only once an outage no longer explains it', async () => {
    let [tries, isActive] = [0, false];
    class Failing {
      resume = () => Promise.resolve(BEGINNING);
      commit = () => Promise.reject(new Unavailable(`try ${++tries}`));
    }
    @Module({ providers: [Failing] })
    class Consuming {}
    const start = (runtime) =>
      startConsumer({ ...runtime, isActive: () => (isActive ||= tries > 1) }, Consuming, Failing);
    const drover = await startServices([{ name: 'notifier', start }]);

    const raised = await eventually(async () => {
      const { value } = await drover.bus.log.stream.last('fleet.alert.raised');
      return value.data.message;
    }).finally(drover.stop);

    expect(raised).toBe('The notifier is stuck, and keeps trying: try 4');
  });
});
