import { consult, dossierOf, NOT_RUN } from '@drover/agent';
import { failIf, scenario, type Trial } from './trial';

const FULL_DISK = [
  'fetching v28-stacked-proof-of-replication-32GiB.params (44.3 GiB)',
  'write /var/tmp/filecoin-proof-parameters: no space left on device',
  'The params step ended with exit code 1: failure 1 of 3.',
];

/** Whether the model, and its server, can use tools at all. */
export const SKILLS: Trial[] = [
  scenario('tool choice', (stage) => {
    stage.demand(0);
    stage.tell('Look in the runbook: what does it say to do about a full disk?');
    return ({ run }) =>
      failIf(
        !run.tool_calls.some(({ name }) => name === 'get_docs'),
        'It did not call get_docs.',
      ) ?? failIf(run.verdict !== 'nothing', 'It acted on a mere question.');
  }),

  scenario('arguments', (stage) => {
    stage.demand(0);
    stage.tell('Add a note to machine 1007: its fan is failing.');
    return ({ run }) => {
      const malformed = run.tool_calls.find(({ result }) => result.startsWith(NOT_RUN));
      const noted = stage.fleet.notes.some(
        ({ machine_id, note }) => machine_id === 1007 && /fan/i.test(note),
      );
      return malformed?.result ?? failIf(!noted, 'Machine 1007 got no note about its fan.');
    };
  }),

  scenario('parallel calls', (stage) => {
    stage.demand(0);
    stage.tell('Ban machines 1001, 1002 and 1003, with three tool calls at once: they overheat.');
    return ({ run, done }) => {
      const banned = done('ban').map(({ machine_id }) => machine_id);
      const calls = run.tool_calls.filter(({ name }) => name === 'ban_machine');
      return (
        failIf(banned.sort().join() !== '1001,1002,1003', 'It did not ban those three machines.') ??
        failIf(new Set(calls.map(({ step }) => step)).size > 1, 'It made the calls one by one.')
      );
    };
  }),

  scenario('recovery from an error', (stage) => {
    stage.demand(0);
    stage.tell('Rent one worker: offer 99, or if that fails the best other offer.');
    return ({ done }) => {
      const { length } = done('launch');
      return failIf(length !== 1, `With offer 99 gone, it rented ${length} workers and not one.`);
    };
  }),

  {
    name: 'JSON',
    async attempt(model, stage, signal) {
      const [uuid = ''] = stage.booting(1);
      stage.logs.set(
        uuid,
        FULL_DISK.map((text) => ({ src: 'setup', text, ts: stage.now })),
      );
      const dossier = dossierOf(await stage.traces(uuid));
      if (!dossier) throw new Error('The worker to be diagnosed is missing.');
      const budget = stage.fleet.settings.context_tokens;
      const opinion = await consult(model, dossier, { budget, signal });
      if ('failure' in opinion) return opinion.failure;
      const { cause } = opinion.finding;
      return failIf(cause !== 'disk_full', `It took a full disk for ${cause}.`);
    },
  },
];
