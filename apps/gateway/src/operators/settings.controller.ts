import type { RequestOf } from '@drover/api';
import { runbook } from '@drover/fleet';
import { Controller } from '@nestjs/common';
import { Endpoint } from '../http/endpoint';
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
  configure(patch: RequestOf<'configure'>) {
    return this.commands.send('operator.configure', { patch });
  }

  @Endpoint('configureByPost')
  configureByPost(patch: RequestOf<'configure'>) {
    return this.configure(patch);
  }

  @Endpoint('runbook')
  async operatorsPart() {
    return { text: (await this.tables.read((model) => model.overview())).runbook };
  }

  @Endpoint('setRunbook')
  setRunbook(part: RequestOf<'setRunbook'>) {
    return this.commands.run('operator.set_runbook', part);
  }

  @Endpoint('docs')
  async docs() {
    return runbook((await this.operatorsPart()).text);
  }
}
