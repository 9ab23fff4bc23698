import { rental } from '../testing/samples';
import { JOIN, Scenario } from '../testing/scenario';

describe('a token that has all the unconfirmed workers that it may have', () => {
  const TOO_MANY = { refusal: { code: 'too_many' }, recorded: [] };
  let scenario;
  beforeEach(() => (scenario = new Scenario()));
  const register = (label) =>
    scenario.send('worker.register', { caller: JOIN, label, is_full: true });

  it('adds no other, and gives a known one its identity', () => {
    const uuid = scenario.joined('known', JOIN);
    expect(register('made up')).toMatchObject(TOO_MANY);
    expect(register('known').reply.uuid).toBe(uuid);
  });

  it("adds one worker for each listed rental that runs the fleet's image", () => {
    scenario.list(rental(1), rental(2, { image: 'training' }));
    expect([register('C.2'), register('C.3')]).toMatchObject([TOO_MANY, TOO_MANY]);

    const { uuid } = register('C.1').reply;
    scenario.send('worker.bench_done', { caller: JOIN, uuid, rate: 1 });
    expect(register('C.1')).toMatchObject(TOO_MANY);
    scenario.list(rental(1));
    expect(register('C.1')).toMatchObject(TOO_MANY);
  });
});
