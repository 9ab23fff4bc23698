import { sendForEach } from './for-each';

it('goes on after a failure, and names it', async () => {
  const sent = [];
  const sending = sendForEach(['a', 'b', 'c'], String, async (item) => {
    if (item === 'b') throw new Error('over budget');
    sent.push(item);
  });
  await expect(sending).rejects.toThrow('2 accepted, 1 failed.\nb: over budget');
  expect(sent).toEqual(['a', 'c']);
});
