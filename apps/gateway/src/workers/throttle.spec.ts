import { LIMITS } from '../limits';
import { CommandQueues, RateLimit, Throttle } from './throttle';

const joined = (address = 'one') => ({ caller: { auth: 'join' }, address });
const answering = (reply) => async () => ({ ok: true, seq: 1, reply });
const TOO_MANY = expect.objectContaining({ status: 429 });

beforeEach(() => jest.spyOn(performance, 'now').mockReturnValue(0));
afterEach(() => jest.restoreAllMocks());
const setClock = (ms) => performance.now.mockReturnValue(ms);

describe('a rate limit', () => {
  it('gives its burst at once, then its rate, to each key alone', () => {
    const limit = new RateLimit({ burst: 3, perSecond: 2 }, 'calls');
    for (let n = 0; n < 3; n++) limit.take('a');
    expect(() => limit.take('a')).toThrow(TOO_MANY);
    limit.take('b');
    setClock(500);
    limit.take('a');
    expect(() => limit.take('a')).toThrow(TOO_MANY);
  });

  it('says when a debt will be paid off', () => {
    const limit = new RateLimit({ burst: 10, perSecond: 1 }, 'bytes');
    limit.spend('a', 39);
    const inHalfAMinute = expect.objectContaining({ headers: { 'retry-after': '30' } });
    expect(() => limit.check('a')).toThrow(inHalfAMinute);
  });
});

describe('a command queue', () => {
  it('lets so many through, lets so many wait, and holds up no other', async () => {
    const queues = new CommandQueues({ commandsAtOnce: 2, commandsWaiting: 1 });
    let open;
    const gate = new Promise((resolve) => (open = resolve));
    const send = jest.fn(() => gate);
    const calls = [1, 2, 3].map(() => queues.run('flood', send));

    await expect(queues.run('flood', send)).rejects.toEqual(TOO_MANY);
    expect(await queues.run('other', async () => 'through')).toBe('through');
    expect(send).toHaveBeenCalledTimes(2);
    open('done');
    expect(await Promise.all(calls)).toEqual(['done', 'done', 'done']);
  });
});

describe('the throttle', () => {
  it('passes ten seconds of 600 lifecycles a second from one address', async () => {
    const throttle = new Throttle();
    for (let n = 0; n < 6000; n++) {
      setClock(n / 0.6);
      const { uuid } = await throttle.register(joined(), `C.${n}`, answering({ uuid: `u${n}` }));
      for (let step = 0; step < 3; step++) await throttle.step(joined(), uuid, answering(null));
    }
    expect(await throttle.step(joined(), 'u0', answering('heard'))).toBe('heard');
  });

  it('passes 1,000 workers behind one address that all call at once', async () => {
    const throttle = new Throttle();
    const beats = Array.from({ length: 1000 }, (_, n) =>
      throttle.step(joined(), `u${n}`, answering(n)),
    );
    expect(await Promise.all(beats)).toHaveLength(1000);
  });

  it('serves a known worker while made-up names wait', async () => {
    const throttle = new Throttle();
    await throttle.step(joined(), 'real', answering(null));
    const never = () => new Promise(() => undefined);
    for (let n = 0; n < 100; n++) void throttle.step(joined(), `made-up-${n}`, never);
    expect(await throttle.step(joined(), 'real', answering('heard'))).toBe('heard');
  });

  it("counts a worker's own token apart from those who name its uuid", async () => {
    const throttle = new Throttle();
    const own = { auth: 'instance', uuid: 'mine' };
    const { burst } = LIMITS.worker.requests;
    for (let n = 0; n < burst; n++) await throttle.step(joined(), 'mine', answering(null));
    for (let n = 0; n < burst; n++) throttle.countOwnToken(own);
    expect(() => throttle.countOwnToken(own)).toThrow(TOO_MANY);
  });
});
