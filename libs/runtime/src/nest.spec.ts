import { Unavailable } from '@drover/bus';
import { Module } from '@nestjs/common';
import { describeWith } from '../../../test/support/programs';
import { startServices } from '../../../test/support/services';
import { startResponder } from './nest';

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
