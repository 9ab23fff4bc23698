import { RUN_HEADER } from '@drover/api';
import { Runtime } from '@drover/runtime';
import { Controller, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { controllerRun } from '../workers/listening';
import { Endpoint, OK } from './endpoint';

@Controller()
export class HealthController {
  constructor(private readonly runtime: Runtime) {}

  @Endpoint('healthz')
  healthz(_: unknown, @Res({ passthrough: true }) reply: FastifyReply) {
    void reply.header(RUN_HEADER, controllerRun(this.runtime) ?? '');
    return OK;
  }
}
