import type { RequestOf } from '@drover/api';
import { runbook } from '@drover/fleet';
import { Controller } from '@nestjs/common';
import { Endpoint } from '../http/endpoint';
import { Who, type Identity } from './auth';
import { Commands } from './commands';
import { Tables } from './sources/tables';

@Controller()
export class SettingsController {
  constructor(
    private readonly tables: Tables,
    private readonly commands: Commands,
  ) {}

  @Endpoint('config')
  config() {
    return this.tables.read((model) => model.settings());
  }

  @Endpoint('configure')
  configure(patch: RequestOf<'configure'>, @Who() who: Identity) {
    return this.commands.send('operator.configure', { patch }, who);
  }

  @Endpoint('configureByPost')
  configureByPost(patch: RequestOf<'configure'>, @Who() who: Identity) {
    return this.configure(patch, who);
  }

  @Endpoint('runbook')
  async operatorsPart() {
    return { text: (await this.tables.read((model) => model.overview())).runbook };
  }

  @Endpoint('setRunbook')
  setRunbook(part: RequestOf<'setRunbook'>, @Who() who: Identity) {
    return this.commands.run('operator.set_runbook', part, who);
  }

  @Endpoint('docs')
  async docs() {
    return runbook((await this.operatorsPart()).text);
  }
}
