import { MINUTE, rentalLabel } from '..';
import { rental } from '../testing/samples';
import { JOIN, own, Scenario } from '../testing/scenario';

let drover: Scenario;
beforeEach(() => (drover = new Scenario()));

describe('ownership', () => {
  const uuid = '11111111-1111-4111-8111-111111111111';
  const join = (label) => drover.send('worker.register', { caller: JOIN, label }).reply.uuid;

  it('adopts a rental with our label and no record, whose token then works', () => {
    expect(drover.list(rental(7, { label: rentalLabel('test', uuid) })).recorded).toEqual([
      'frozen',
      'adopted',
    ]);
    expect(drover.send('worker.register', { ...own(uuid), label: 'C.7' }).reply.uuid).toBe(uuid);
  });

  it("leaves alone the owner's other rentals, and another fleet's", () => {
    join('C.8');
    const strangers = [
      rental(7, { label: 'my-training-job' }),
      rental(8, { label: rentalLabel('other', uuid) }),
    ];

    expect(drover.list(...strangers)).toEqual({ reply: { look_up: [] }, recorded: [] });
  });

  it('links a worker to the rental that its label names only if that runs our image', () => {
    const [ours, liar] = [join('C.7'), join('C.8')];

    drover.list(rental(7, { dph_total: 0.4 }), rental(8, { image: 'pytorch' }));

    expect(drover.instance(ours).dph).toBe(0.4);
    expect(drover.instance(liar).rental).toBeNull();
  });

  it('destroys the rental of a worker that was killed before it was listed', () => {
    const worker = join('C.7');
    drover.send('worker.bench_done', { caller: JOIN, uuid: worker, rate: 1 });

    drover.list(rental(7));

    expect(drover.instance(worker)).toMatchObject({ state: 'killed', rental: { vast_id: 7 } });
  });

  it('keeps one record when a worker named our rental before we knew its id', () => {
    const launch = drover.create(drover.launch(1).reply.uuid);
    const impostor = join('C.7');

    drover.list(drover.row(launch, { vast_id: 7 }));

    expect([drover.stateOf(launch), drover.stateOf(impostor)]).toEqual(['launching', 'ended']);
  });

  it('never calls a worker with no rental disappeared', () => {
    const worker = join('C.7');
    drover.pass(10 * MINUTE);

    expect(drover.list().reply.look_up).toEqual([]);
    drover.lookUp(7);
    expect(drover.stateOf(worker)).toBe('registered');
  });
});
