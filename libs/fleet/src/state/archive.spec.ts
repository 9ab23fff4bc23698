import fc from 'fast-check';
import { Archive } from './archive';

const reloaded = (archive) => Archive.unpack(JSON.parse(JSON.stringify(archive.pack())));
// 'Aa' and 'BB' have the same hash.
const keys = fc.oneof(fc.constantFrom('Aa', 'BB', '__proto__', '\ud800'), fc.string());

it('holds what a Map would, however often it is saved and loaded on the way', () => {
  const steps = fc.array(fc.tuple(keys, fc.integer(), fc.boolean()), { maxLength: 60 });
  const property = fc.property(steps, keys, (changes, asked) => {
    const expected = new Map();
    let archive = Archive.empty();
    for (const [key, value, isReloaded] of changes) {
      expected.set(key, value);
      archive = archive.set(key, value);
      if (isReloaded) archive = reloaded(archive);
    }

    expect(archive.get(asked)).toBe(expected.get(asked));
    expect(archive.has(asked)).toBe(expected.has(asked));
    expect(archive.size).toBe(expected.size);
    expect(new Map(archive)).toEqual(expected);
  });
  fc.assert(property, { seed: 7, numRuns: 50 });
});

it('leaves the archive that it came from as it was', () => {
  const before = reloaded(Archive.empty().set('a', 1));
  const after = before.set('a', 2).set('b', 3);

  expect([...reloaded(before)]).toEqual([['a', 1]]);
  expect(after).not.toEqual(before.set('b', 3));
});

it('forgets its oldest entries, and so stops growing', () => {
  let archive = Archive.empty();
  for (let n = 0; n < 80_000; n++) {
    archive = (n === 40_000 ? reloaded(archive) : archive).set(`key-${n}`, n);
  }

  expect(archive.size).toBeLessThanOrEqual(51_200);
  expect([...archive]).toHaveLength(archive.size);
  expect([archive.get('key-0'), archive.get('key-70000')]).toEqual([undefined, 70_000]);
});
