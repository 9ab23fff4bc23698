import fc from 'fast-check';
import { CuzkStatus } from './cuzk-status';

it('reads whatever a host sends', () => {
  const parts = Object.keys(CuzkStatus.parse({})).map((name) => [name, fc.jsonValue()]);
  const status = fc.record(Object.fromEntries(parts), { requiredKeys: [] });
  fc.assert(
    fc.property(status, (sent) => CuzkStatus.safeParse(sent).success),
    { seed: 1 },
  );
});

it('keeps the parts that make sense', () => {
  expect(
    CuzkStatus.parse({ memory: { used_bytes: 5, total_bytes: 'lots' }, pipelines: {} }),
  ).toMatchObject({
    memory: { used_bytes: 5, total_bytes: null },
    pipelines: [],
  });
});
