import { GATEWAY_HEADER, type RequestOf } from '@drover/api';
import { admitsTokenless, tokenHash } from '@drover/config';
import { SECOND, SHORTEST_OUTAGE } from '@drover/fleet';
import { repeat, type Loop, type Runtime } from '@drover/runtime';
import { Controller, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { randomUUID } from 'node:crypto';
import { Endpoint, OK } from './endpoint';

/** Enough of the hash to notice a change, and too little to confirm a guess. */
const JOIN_KEY_LENGTH = 3;

const GATEWAY_ID = randomUUID();
let announcedAt = -Infinity;

/** Null while it is cut off: a controller that started since would take it for another Drover's. */
const announcedId = (): string | null =>
  performance.now() - announcedAt < SHORTEST_OUTAGE ? GATEWAY_ID : null;

/** Deadlines run only while the controller hears that workers could have called. */
export function announceListening({ bus, log, config }: Runtime): Loop {
  const join = config.DROVER_JOIN_TOKEN;
  const admission = {
    tokenless: admitsTokenless(config),
    join_key: join === undefined ? null : tokenHash(join).slice(0, JOIN_KEY_LENGTH),
  };
  return repeat({ what: 'Reaching the controller', log, everyMs: () => SECOND }, async () => {
    const askedAt = performance.now();
    await bus.commands.send('worker.listening', { gateway: GATEWAY_ID, admission }, { waitMs: 0 });
    announcedAt = askedAt;
  });
}

@Controller()
export class HealthController {
  @Endpoint('healthz')
  healthz(_: RequestOf<'healthz'>, @Res({ passthrough: true }) reply: FastifyReply) {
    const id = announcedId();
    if (id !== null) void reply.header(GATEWAY_HEADER, id);
    return OK;
  }
}
