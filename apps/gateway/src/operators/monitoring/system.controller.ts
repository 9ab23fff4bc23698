import { openApi, type RequestOf } from '@drover/api';
import { Bus } from '@drover/bus';
import { packageVersion } from '@drover/config';
import { Runtime } from '@drover/runtime';
import { Controller } from '@nestjs/common';
import { Endpoint, OK } from '../../http/endpoint';
import { Who, type Identity } from '../auth';
import { asyncApi } from '../events/asyncapi';
import { Logs } from '../sources/logs';

const version = packageVersion();

@Controller()
export class SystemController {
  constructor(
    private readonly runtime: Runtime,
    private readonly bus: Bus,
    private readonly logs: Logs,
  ) {}

  @Endpoint('readyz')
  async readyz() {
    await this.bus.probeController();
    return OK;
  }

  @Endpoint('whoami')
  whoami(_: RequestOf<'whoami'>, @Who() { name, role }: Identity) {
    return { name, role, version, demo: this.runtime.config.DROVER_DEMO };
  }

  @Endpoint('managerLogs')
  managerLogs(wanted: RequestOf<'managerLogs'>) {
    return this.logs.tail(wanted);
  }

  @Endpoint('managerLogFile')
  managerLogFile() {
    return this.logs.file();
  }

  @Endpoint('metrics')
  metrics() {
    return this.runtime.metrics.metrics();
  }

  @Endpoint('openapi')
  openapi() {
    return openApi(version);
  }

  @Endpoint('asyncapi')
  asyncapi() {
    return asyncApi(version);
  }
}
