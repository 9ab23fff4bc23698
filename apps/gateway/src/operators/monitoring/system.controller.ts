import { openApi, type RequestOf } from '@drover/api';
import { Bus } from '@drover/bus';
import { packageVersion } from '@drover/config';
import { Runtime } from '@drover/runtime';
import { Controller, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { Endpoint, OK } from '../../http/endpoint';
import { OperatorsGuard } from '../auth';
import { asyncApi } from '../events/asyncapi';
import { Logs } from '../sources/logs';

const version = packageVersion();

@Controller()
export class SystemController {
  constructor(
    private readonly runtime: Runtime,
    private readonly bus: Bus,
    private readonly logs: Logs,
    private readonly guard: OperatorsGuard,
  ) {}

  @Endpoint('readyz')
  async readyz() {
    await this.bus.probeController();
    return OK;
  }

  @Endpoint('whoami')
  whoami(_: RequestOf<'whoami'>, @Req() request: FastifyRequest) {
    return { role: this.guard.roleOf(request), version };
  }

  @Endpoint('managerLogs')
  managerLogs({ tail }: RequestOf<'managerLogs'>) {
    return this.logs.ofServices(tail);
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
