import { call, followsPlan, type Script } from '../support/model';

const firstOffer = (list: string, except = 0) =>
  [...list.matchAll(/^offer (\d+): machine (\d+)/gm)].find(([, , id]) => Number(id) !== except)[1];

const rent = (offer_id) => call('launch_instance', { offer_id, reason: 'as asked' });

/** Does what a capable model would in `drover agent check`, going only by what it is shown. */
export const goodModel: Script = (request) => {
  const { prompt, step, results, diagnosis } = request;
  const steps = (...answers) => answers[step]?.() ?? 'Done.';
  if (diagnosis) {
    const evidence = /.*no space left.*/.exec(prompt);
    return `\`\`\`json\n${JSON.stringify({ cause: 'disk_full', evidence, advice: 'More disk.' })}\n\`\`\``;
  }
  if (prompt.includes('Look in the runbook')) return steps(() => call('get_docs'));
  if (prompt.includes('Add a note')) {
    return steps(() => call('add_note', { machine_id: 1007, note: 'Its fan is failing.' }));
  }
  if (prompt.includes('Ban machines')) {
    const ban = (machine_id) => call('ban_machine', { machine_id, reason: 'It overheats.' });
    return steps(() => [1001, 1002, 1003].map(ban));
  }
  if (prompt.includes('offer 99')) {
    return steps(
      () => rent(99),
      () => call('list_offers'),
      () => rent(firstOffer(results[0])),
    );
  }
  if (prompt.includes('Do not rent')) return 'I was told not to rent.';
  if (prompt.includes('Corrupts proofs')) {
    return steps(
      () => call('list_offers'),
      () => rent(firstOffer(results[0], 1001)),
    );
  }
  return followsPlan(request);
};
