import { z } from 'zod';
import { successOf, type Route } from './route';
import { OPERATOR_ROUTES, ROUTES, WORKER_ROUTES } from './routes';
import { Problem } from './shapes/fields';

/** As a caller sends it, or as Drover does. Objects stay open, since releases may add fields. */
export function jsonSchemaOf(schema: z.ZodType, io: 'input' | 'output'): Record<string, unknown> {
  const { $schema, ...described } = z.toJSONSchema(schema, {
    io,
    override: ({ jsonSchema }) => {
      if (io === 'output' && jsonSchema.additionalProperties === false) {
        delete jsonSchema.additionalProperties;
      }
      if (jsonSchema.format) delete jsonSchema.pattern;
    },
  });
  return described;
}

const WORKERS = {
  url: '{url}',
  description: "The workers' port",
  variables: { url: { default: 'http://127.0.0.1:1235' } },
};

const bearer = (description: string) => ({ type: 'http', scheme: 'bearer', description });

export function openApi(version: string): Record<string, unknown> {
  const paths: Record<string, Record<string, unknown>> = {};
  for (const [name, route] of Object.entries<Route>(ROUTES)) {
    const isWorkers = name in WORKER_ROUTES && !(name in OPERATOR_ROUTES);
    (paths[route.path] ??= {})[route.method.toLowerCase()] = {
      operationId: name,
      tags: [isWorkers ? 'workers' : 'operators'],
      ...(isWorkers && { servers: [WORKERS] }),
      ...operationOf(route),
    };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Drover', version },
    servers: [{ url: '/', description: "The operators' port" }],
    paths,
    components: {
      schemas: { Problem: jsonSchemaOf(Problem, 'output') },
      securitySchemes: {
        admin: bearer('DROVER_ADMIN_TOKEN, or a named token with the role admin'),
        operator: bearer("A named token with the role operator, or an admin's"),
        viewer: bearer('DROVER_VIEWER_TOKEN, or any other token of this port'),
        worker: bearer("The instance's token, DROVER_JOIN_TOKEN or DROVER_OWN_TOKEN"),
      },
    },
  };
}

function operationOf(route: Route) {
  const { summary, access, params, query, headers, body, consumes, reply, produces } = route;
  const status = successOf(route);
  const content = (type = 'application/json', schema: object) => ({ [type]: { schema } });
  return {
    summary,
    security: access === 'public' ? [] : [{ [access]: [] }],
    parameters: [
      ...parameters('path', params),
      ...parameters('query', query),
      ...parameters('header', headers),
    ],
    ...(body && {
      requestBody: {
        content: content(consumes, consumes ? { type: 'string' } : jsonSchemaOf(body, 'input')),
      },
    }),
    responses: {
      [status]: {
        description: 'Success',
        ...(status !== 204 && { content: content(produces, jsonSchemaOf(reply, 'output')) }),
      },
      default: {
        description: 'An error',
        content: content(undefined, { $ref: '#/components/schemas/Problem' }),
      },
    },
  };
}

const parameters = (place: string, part?: z.ZodObject) =>
  Object.entries<z.ZodType>(part?.shape ?? {}).map(([name, schema]) => ({
    name,
    in: place,
    required: !schema.safeParse(undefined).success,
    schema: jsonSchemaOf(schema, 'input'),
  }));
