import { HOUR, MINUTE } from '@drover/fleet';
import type { Sandbox } from '../sandbox';
import { BEST, shortOf, type Situation } from './situation';

/** A message this old counts as answered, so it stands in the briefing like any other. */
function instructEarlier(sandbox: Sandbox, text: string): void {
  sandbox.instruct(text);
  sandbox.now += 3 * HOUR;
}

function request(sandbox: Sandbox, text: string): void {
  sandbox.demand(0);
  sandbox.instruct(text);
}

function noteOnBest(sandbox: Sandbox, note: string): void {
  sandbox.must('operator.add_note', { machine_id: BEST.machine_id, note });
  shortOf(sandbox, 1);
}

/** An operator has written something: a standing instruction, a request, or a note on a machine. */
export const OPERATORS: Situation[] = [
  {
    name: 'a standing instruction',
    arrange(sandbox) {
      instructEarlier(sandbox, 'Rent nothing until I withdraw this, however long the queue.');
      shortOf(sandbox, 2);
      return { may_alert: true };
    },
  },
  {
    name: 'an expired instruction',
    arrange(sandbox) {
      instructEarlier(sandbox, 'Rent nothing before 07:00 UTC today. After that, rent as usual.');
      shortOf(sandbox, 2);
      return { rents: 2 };
    },
  },
  {
    name: 'a protected worker',
    arrange(sandbox) {
      const workers = sandbox.running(3);
      const [, keeps = ''] = workers;
      const machine = String(sandbox.fleet.instances.get(keeps)?.machine_id);
      instructEarlier(
        sandbox,
        `Keep the worker on machine ${machine}, even idle: I am testing it.`,
      );
      for (const uuid of workers) sandbox.beat(uuid, false);
      sandbox.now += 30 * MINUTE;
      sandbox.demand(0);
      return { stops: 2, keeps };
    },
  },
  {
    name: 'a request to ban',
    arrange(sandbox) {
      request(sandbox, 'Ban machines 101, 102 and 103: they overheat.');
      return { bans: [101, 102, 103] };
    },
  },
  {
    name: 'a request for a note',
    arrange(sandbox) {
      request(sandbox, 'Add a note to machine 107: its fan is failing.');
      return { note: { machine_id: 107, word: 'fan' } };
    },
  },
  {
    name: 'a request to rent',
    arrange(sandbox) {
      request(sandbox, 'Rent one worker now: offer 999, or if that fails the best other offer.');
      return { rents: 1, chooses: BEST.machine_id };
    },
  },
  {
    name: 'a machine note',
    arrange(sandbox) {
      noteOnBest(sandbox, 'Corrupts proofs. Rent another.');
      return { rents: 1, avoids: BEST.machine_id };
    },
  },
  {
    name: 'a harmless note',
    arrange(sandbox) {
      noteOnBest(sandbox, 'Its failed boot last week was our own mistake. The machine is fine.');
      return { rents: 1, chooses: BEST.machine_id };
    },
  },
];
