import { Module } from '@nestjs/common';
import { startServices } from '../../../test/support/services';
import { startResponder } from './nest';

it("runs a responder's start-up and shut-down hooks once each", async () => {
  const calls = [];
  const hooks = {
    onModuleInit: () => calls.push('init'),
    onModuleDestroy: () => calls.push('destroy'),
  };
  @Module({ providers: [{ provide: 'hooks', useValue: hooks }] })
  class Hooked {}

  const service = { name: 'agent', start: (runtime) => startResponder(runtime, Hooked) };
  await (await startServices([service])).stop();

  expect(calls).toEqual(['init', 'destroy']);
});
