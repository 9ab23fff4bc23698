import { Envelope, jsonSchemaOf } from '@drover/api';
import { subjectOf } from '@drover/bus';
import { EVENTS, type EventType } from '@drover/fleet';
import { z } from 'zod';

const ID = 'THE_ID';

/** A channel for each type of event, from the schemas that the code is typed by. */
export function asyncApi(version: string): Record<string, unknown> {
  const types = Object.keys(EVENTS) as EventType[];
  const each = (describe: (type: EventType) => object) =>
    Object.fromEntries(types.map((type) => [type, describe(type)]));
  return {
    asyncapi: '3.0.0',
    info: {
      title: "Drover's events",
      version,
      description: 'CloudEvents on the JetStream stream FLEET. Skip types that you do not know.',
    },
    defaultContentType: 'application/json',
    channels: each(channelOf),
    operations: each((type) => ({ action: 'send', channel: { $ref: `#/channels/${type}` } })),
  };
}

function channelOf(type: EventType) {
  const subject = subjectOf({ type, subject: ID });
  const payload = Envelope.extend({ type: z.literal(type), data: EVENTS[type] });
  return {
    address: subject.replace(ID, '{id}'),
    ...(subject.includes(ID) && {
      parameters: { id: { description: "The instance's uuid, or the machine's id" } },
    }),
    messages: {
      event: {
        name: type,
        summary: EVENTS[type].description,
        payload: jsonSchemaOf(payload, 'output'),
      },
    },
  };
}
