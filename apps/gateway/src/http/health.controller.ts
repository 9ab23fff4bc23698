import { GATEWAY_HEADER, type RequestOf } from '@drover/api';
import { Controller, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { announcedId } from '../workers/listening';
import { Endpoint, OK } from './endpoint';

@Controller()
export class HealthController {
  @Endpoint('healthz')
  healthz(_: RequestOf<'healthz'>, @Res({ passthrough: true }) reply: FastifyReply) {
    const id = announcedId();
    if (id !== null) void reply.header(GATEWAY_HEADER, id);
    return OK;
  }
}
