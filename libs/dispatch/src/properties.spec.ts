import fc from 'fast-check';
import { OWN } from '../../fleet/src/testing/scenario';
import { Desk, proof } from './testing/desk';

const IDS = ['porep-1', 'porep-2', 'porep-3', 'porep-4', 'ps-porep-5', 'snap-6'];
const BYTES = (id) => (id.startsWith('snap') ? 3072 : 1920);
const VERBS = [
  ...Array(3).fill(['call', 'take', 'take', 'prove']).flat(),
  ...['hang_up', 'error', 'error', 'lost', 'short', 'wait', 'wait', 'kill', 'drain', 'mute'],
];
const steps = fc.array(fc.tuple(fc.constantFrom(...VERBS), fc.nat(3), fc.nat(5)), {
  minLength: 30,
  maxLength: 80,
});

/** Plays the steps, checks each moment, and gives the desk with the calls that are still open. */
function play(list) {
  const desk = new Desk({ proof_kinds: 'porep,snap' });
  const own = desk.joined('ours', OWN);
  const workers = [own, ...desk.workers(3)];
  const open = new Set();
  const [jobOfProof, given] = [new Map(), new Set()];
  desk.send('dispatcher.loans', { busy: [], drained: [], absent: [] });

  for (const [number, [verb, who, which]] of list.entries()) {
    const uuid = workers[who];
    const held = [...desk.queue.open.values()].filter(({ loan }) => loan?.uuid === uuid);
    const id = (/call|hang_up/.test(verb) ? null : held[which % held.length]?.key) ?? IDS[which];
    const [answered, before] = [desk.answers.length, desk.instance(uuid)];
    const actions = {
      call: () => open.has(id) || (open.add(id), desk.call(id)),
      hang_up: () => open.delete(id) && desk.hangUp(id),
      take: () =>
        desk.take(uuid) && expect(before).toMatchObject({ state: 'running', suspension: null }),
      prove: () => (jobOfProof.set(number, id), desk.report(uuid, id, proof(number, BYTES(id)))),
      error: () => desk.report(uuid, id, { error: 'no' }),
      lost: () => desk.report(uuid, id, { lost: 'gone' }),
      short: () => desk.report(uuid, id, proof(number, 5)),
      wait: () => desk.wait([1, 1, 30, 30, 90, 320][which]),
      kill: () => which === 0 && desk.send('operator.kill', { uuid }),
      drain: () => which === 0 && desk.send('operator.drain', { uuid }),
      mute: () => desk.silent.delete(uuid) || desk.silent.add(uuid),
    };
    actions[verb]();

    for (const [job, answer] of desk.answers.slice(answered)) {
      const wasOpen = open.delete(job);
      if (answer.error) {
        const errors = desk.job(job).attempts.filter(({ outcome }) => outcome === 'error');
        expect(new Set(errors.map(({ machine }) => machine)).size).toBe(3);
        continue;
      }
      const [mark] = answer.proof.bytes;
      expect([wasOpen, jobOfProof.get(mark), given.has(mark)]).toEqual([true, job, false]);
      expect(answer.proof.bytes).toHaveLength(BYTES(job));
      given.add(mark);
    }
    const jobs = [...desk.queue.open.values()];
    expect(
      jobs
        .filter(({ callers }) => callers > 0)
        .map(({ key }) => key)
        .sort(),
    ).toEqual([...open].sort());
    expect(jobs.filter(({ loan }) => loan?.uuid === uuid).length).toBeLessThanOrEqual(3);
    expect(desk.job('snap-6')?.loan?.uuid ?? own).toBe(own);
  }
  return { desk, open };
}

it('gives each call its own proof, once, and all that wait to a sound worker', () => {
  const holds = (list) => {
    const { desk, open } = play(list);
    const sound = desk.joined('sound', OWN);
    // Long enough for every other loan to run out of time.
    desk.wait(960);
    const answered = desk.answers.length;
    for (let id; (id = desk.take(sound));) desk.report(sound, id, proof(255, BYTES(id)));
    expect(new Set(desk.answers.slice(answered).map(([id]) => id))).toEqual(open);
  };
  fc.assert(fc.property(steps, holds), { seed: 10, numRuns: 60 });
});
