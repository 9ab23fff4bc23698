import { Conflict } from '../errors';
import type { Access } from './access';
import { publish } from './publish';

// The server that the tests start is too old to send the second.
it.each([
  [10071, 'wrong last sequence: 7'],
  [10164, 'wrong last sequence'],
])('takes error %d for a conflict at the fence', async (err_code, description) => {
  const request = async () => ({ error: { code: 400, err_code, description } });
  const access = { requester: { request } } as unknown as Access;

  await expect(publish(access, 'a', {}, { lastSequence: 6 })).rejects.toBeInstanceOf(Conflict);
});
