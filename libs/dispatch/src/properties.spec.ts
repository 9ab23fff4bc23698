import fc from 'fast-check';
import { OWN } from '../../fleet/src/testing/scenario';
import { DispatchScenario, proof } from './testing/scenario';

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

/** Plays the steps, checks each moment, and gives the scenario with the calls that are still open. */
function play(list) {
  const scenario = new DispatchScenario({ proof_kinds: 'porep,snap' });
  const own = scenario.joined('ours', OWN);
  const workers = [own, ...scenario.workers(3)];
  const open = new Set();
  const [jobOfProof, given] = [new Map(), new Set()];
  scenario.send('dispatcher.loans', { busy: [], drained: [], absent: [] });

  for (const [number, [verb, who, which]] of list.entries()) {
    const uuid = workers[who];
    const held = [...scenario.queue.open.values()].filter(({ loan }) => loan?.uuid === uuid);
    const id = (/call|hang_up/.test(verb) ? null : held[which % held.length]?.key) ?? IDS[which];
    const [answered, before] = [scenario.answers.length, scenario.instance(uuid)];
    const actions = {
      call: () => open.has(id) || (open.add(id), scenario.call(id)),
      hang_up: () => open.delete(id) && scenario.hangUp(id),
      take: () =>
        scenario.take(uuid) && expect(before).toMatchObject({ state: 'running', suspension: null }),
      prove: () => (
        jobOfProof.set(number, id),
        scenario.report(uuid, id, proof(number, BYTES(id)))
      ),
      error: () => scenario.report(uuid, id, { error: 'no' }),
      lost: () => scenario.report(uuid, id, { lost: 'gone' }),
      short: () => scenario.report(uuid, id, proof(number, 5)),
      wait: () => scenario.wait([1, 1, 30, 30, 90, 320][which]),
      kill: () => which === 0 && scenario.send('operator.kill', { uuid }),
      drain: () => which === 0 && scenario.send('operator.drain', { uuid }),
      mute: () => scenario.silent.delete(uuid) || scenario.silent.add(uuid),
    };
    actions[verb]();

    for (const [job, answer] of scenario.answers.slice(answered)) {
      const wasOpen = open.delete(job);
      if (answer.error) {
        const errors = scenario.job(job).attempts.filter(({ outcome }) => outcome === 'error');
        expect(new Set(errors.map(({ machine }) => machine)).size).toBe(3);
        continue;
      }
      const [mark] = answer.proof.bytes;
      expect([wasOpen, jobOfProof.get(mark), given.has(mark)]).toEqual([true, job, false]);
      expect(answer.proof.bytes).toHaveLength(BYTES(job));
      given.add(mark);
    }
    const jobs = [...scenario.queue.open.values()];
    expect(
      jobs
        .filter(({ callers }) => callers > 0)
        .map(({ key }) => key)
        .sort(),
    ).toEqual([...open].sort());
    expect(jobs.filter(({ loan }) => loan?.uuid === uuid).length).toBeLessThanOrEqual(3);
    expect(scenario.job('snap-6')?.loan?.uuid ?? own).toBe(own);
  }
  return { scenario, open };
}

it('gives each call its own proof, once, and all that wait to a sound worker', () => {
  const holds = (list) => {
    const { scenario, open } = play(list);
    const sound = scenario.joined('sound', OWN);
    // Long enough for every other loan to run out of time.
    scenario.wait(960);
    const answered = scenario.answers.length;
    for (let id; (id = scenario.take(sound));) scenario.report(sound, id, proof(255, BYTES(id)));
    expect(new Set(scenario.answers.slice(answered).map(([id]) => id))).toEqual(open);
  };
  fc.assert(fc.property(steps, holds), { seed: 10, numRuns: 60 });
});
