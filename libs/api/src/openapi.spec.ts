import { openApi, ROUTES } from '.';

const { paths } = JSON.parse(JSON.stringify(openApi('1.2.3')));

it('has an operation for every route, and none twice', () => {
  const ids = Object.values(paths).flatMap((path) =>
    Object.values(path).map((op) => op.operationId),
  );
  expect(ids.sort()).toEqual(Object.keys(ROUTES).sort());
});

it('declares each parameter that a path names', () => {
  for (const [path, operations] of Object.entries(paths)) {
    const named = [...path.matchAll(/{(\w+)}/g)].map(([, name]) => ({ name, required: true }));
    for (const { parameters } of Object.values(operations)) {
      expect(parameters.filter((parameter) => parameter.in === 'path')).toMatchObject(named);
    }
  }
});

it('describes what is sent, by whom, and to which port', () => {
  const { requestBody, security, parameters } = paths['/api/deploy'].post;
  const { required, properties } = requestBody.content['application/json'].schema;
  expect(required).toEqual(['offer_id']);
  expect(properties.disk).toMatchObject({ type: 'number', minimum: 8 });
  expect(security).toEqual([{ operator: [] }]);
  expect(parameters).toMatchObject([{ name: 'idempotency-key', in: 'header', required: false }]);
  expect(paths['/api/log-push'].post).toMatchObject({
    servers: [{ description: "The workers' port" }],
    responses: { 204: { description: 'Success' } },
  });
});
