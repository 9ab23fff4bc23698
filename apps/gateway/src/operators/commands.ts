import { Bus } from '@drover/bus';
import type { CommandInput, CommandName, Reply } from '@drover/fleet';
import { Injectable } from '@nestjs/common';
import { OK } from '../http/endpoint';
import { accepted } from '../http/errors';
import type { Identity } from './auth';

type OperatorCommand = Extract<CommandName, `operator.${string}`>;

/** Sends an operator's commands. A refusal is thrown, with its status. */
@Injectable()
export class Commands {
  constructor(private readonly bus: Bus) {}

  async send<N extends OperatorCommand>(
    name: N,
    command: CommandInput<N>,
    who: Identity,
  ): Promise<Reply<N>> {
    return accepted(await this.bus.commands.send(name, command, { by: who.name }));
  }

  /** The same, answered with `ok` beside whatever the controller replied. */
  async run<N extends OperatorCommand>(name: N, command: CommandInput<N>, who: Identity) {
    const reply = (await this.send(name, command, who)) as object | null;
    return { ...OK, ...reply } as typeof OK & (Reply<N> extends object ? Reply<N> : unknown);
  }
}
