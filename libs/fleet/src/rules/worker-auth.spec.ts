import { JOIN, LEGACY, own, Scenario } from '../testing/scenario';

let drover: Scenario;
beforeEach(() => (drover = new Scenario()));

const join = (label = 'C.1', more = {}) => {
  const { uuid } = drover.send('worker.register', { caller: JOIN, label, ...more }).reply;
  return { caller: JOIN, uuid };
};

describe('who may speak for an instance', () => {
  it('is not the join token, for a launched one', () => {
    const uuid = drover.running(1);

    expect(drover.send('worker.register', { caller: JOIN, label: 'C.1' }).refusal.code).toBe(
      'forbidden',
    );
    expect(drover.send('worker.identify', { caller: JOIN, uuid }).refusal.code).toBe('forbidden');
  });

  it("is not another instance's token", () => {
    const [one, other] = [drover.rented(1), drover.running(2)];

    const { refusal } = drover.send('worker.heartbeat', {
      ...own(one),
      uuid: other,
      vitals: { prover_up: false, gave_up: true },
    });

    expect(refusal.code).toBe('forbidden');
    expect(drover.observed.worker_health.has(other)).toBe(false);
  });

  it("is vast-manager's image with no token, unless the launch's token was used", () => {
    const [legacy, modern] = [drover.rented(1), drover.running(2)];

    expect(drover.send('worker.register', { caller: LEGACY, label: 'C.1' }).reply.uuid).toBe(
      legacy,
    );
    expect(drover.send('worker.params_done', { caller: LEGACY, uuid: legacy }).recorded).toEqual([
      'params_done',
    ]);
    expect(drover.send('worker.identify', { caller: LEGACY, uuid: modern }).refusal.code).toBe(
      'forbidden',
    );
  });

  it('does not let a launched worker occupy the label of another', () => {
    const uuid = drover.rented(1);
    drover.send('worker.register', { ...own(uuid), label: 'C.77' });

    expect(join('C.77').uuid).not.toBe(uuid);
  });
});
