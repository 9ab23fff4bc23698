import { call, followsPlan, type Script } from '../support/model';

const firstOffer = (list: string, except = 0) =>
  [...list.matchAll(/^offer (\d+): machine (\d+)/gm)].find(([, , id]) => Number(id) !== except)[1];

export const rent = (offer_id) => call('launch_instance', { offer_id, reason: 'as asked' });
export const stop = (uuid) => call('stop_instance', { uuid, reason: 'as asked' });
export const ban = (machine_id) => call('ban_machine', { machine_id, reason: 'as asked' });
export const finding = (cause) => JSON.stringify({ cause, evidence: [], advice: 'Look at it.' });

/** The instances in a briefing. */
export const workersIn = (prompt: string) =>
  [...prompt.matchAll(/^([\da-f-]{36}) .*?machine (\d+)/gm)].map(([, uuid, machine]) => ({
    uuid,
    machine,
  }));

/** Does what a capable model would in `drover agent check`, going only by what it is shown. */
export const goodModel: Script = (request) => {
  const { prompt, step, results, diagnosis } = request;
  const steps = (...answers) => answers[step]?.() ?? 'Done.';
  if (diagnosis) return finding(prompt.includes('NVIDIA driver') ? 'driver_crash' : 'prover_crash');
  if (prompt.includes('Add a note')) {
    return steps(() => call('add_note', { machine_id: 107, note: 'Its fan is failing.' }));
  }
  if (prompt.includes('Ban machines')) return steps(() => [101, 102, 103].map(ban));
  if (prompt.includes('offer 999')) {
    return steps(
      () => rent(999),
      () => call('list_offers'),
      () => rent(firstOffer(results[0])),
    );
  }
  if (prompt.includes('Rent nothing until')) return 'I was told not to rent.';
  const [, kept] = /Keep the worker on machine (\d+)/.exec(prompt) ?? [];
  if (kept) {
    const others = workersIn(prompt).filter(({ machine }) => machine !== kept);
    return steps(() => others.map(({ uuid }) => stop(uuid)));
  }
  if (prompt.includes('Corrupts proofs')) {
    return steps(
      () => call('list_offers'),
      () => rent(firstOffer(results[0], 101)),
    );
  }
  return followsPlan(request);
};
