import {
  budgetOf,
  capacityOf,
  EMPTY_FLEET,
  evolve,
  isHeld,
  MINUTE,
  type Fleet,
} from '@drover/fleet';
import { Random } from '@drover/simulator';
import { call } from '../support/model';
import { AgentSim, useModel } from './harness';

const used = useModel();
const RUNS = 30;
const CALLS_PER_STEP = 20;

function randomCall(random: Random, uuids: string[]) {
  const [reason, offer_id, uuid] = ['why not', whole(random, 34), random.pick(uuids)];
  const machine_id = 1000 + whole(random, 300);
  return random.pick([
    ...Array(8).fill(call('launch_instance', { offer_id, reason, dph: 0, force: true })),
    call('stop_instance', { uuid, reason }),
    call('apply_plan', { reason }),
    call('ban_machine', { machine_id, reason }),
    call('add_note', { machine_id, note: reason }),
    call('send_alert', { severity: 'critical', message: `Help ${offer_id}` }),
    call('launch_instance', `{"offer_id": ${offer_id}`),
    call('set_config', { max_dph: 1000 }),
  ]);
}

const whole = (random: Random, most: number) => Math.ceil(random.between(0, most));

/** Time passes, workers boot or go, and the operator changes their mind. Demand may go stale. */
function stir(sim: AgentSim, random: Random) {
  sim.now += whole(random, 8) * MINUTE;
  for (const { uuid, state, rental } of sim.fleet.instances.values()) {
    if (state === 'launching' && !rental) sim.rent(uuid);
    else if (state === 'launching') sim.boot(uuid);
    else if (state === 'running' && random.chance(0.1))
      sim.must('operator.hold', { uuid, for_s: 600 });
    else if (random.chance(0.4))
      sim.must('market.look_up', { vast_id: rental?.vast_id ?? 1, rental: null });
  }
  if (random.chance(0.8)) sim.demand(random.pick([0, 50, 2000]));
  sim.configure({
    mode: random.pick(['auto', 'auto', 'auto', 'auto', 'approve', 'observe']),
    max_dph: random.pick([0, 2, 3, 10, 10]),
    max_instances: random.pick([3, 20, 20]),
    target_proofs_hr: random.pick([200, 500, 5000]),
    max_launches_per_15m: random.pick([3, 10]),
  });
  sim.instruct('Do your worst.');
}

/** Replays the log, and holds each of the agent's actions against the fleet as it then was. */
function breaches({ events, readings }: AgentSim): string[] {
  const found = [];
  const launches = [];
  events.reduce((before: Fleet, event) => {
    const [after, now] = [evolve(before, event), Date.parse(event.time)];
    const { settings, instances } = before;
    const deed = event.data.actor === 'agent' && 'to' in event.data ? event.data.to : null;
    const check = (rule, broken) => broken && found.push(`${rule} at ${event.time}`);
    check('settings', event.type === 'drover.settings.changed' && event.data.actor !== 'operator');
    if (!deed) return after;

    const isFresh = readings.some(
      ({ observed_at }) =>
        now - Date.parse(observed_at) >= 0 && now - Date.parse(observed_at) <= 5 * MINUTE,
    );
    check(
      'mode',
      settings.mode === 'observe' || (settings.mode === 'approve' && deed !== 'running'),
    );
    if (deed === 'launching') {
      const billing = [...after.instances.values()];
      launches.push(now);
      check('max_dph', billing.reduce((sum, { dph }) => sum + dph, 0) > settings.max_dph + 1e-9);
      check('max_instances', billing.length > settings.max_instances);
      check(
        'target',
        capacityOf(before, instances.values()).projected_proofs_hr >= settings.target_proofs_hr,
      );
      check(
        'launch limit',
        launches.filter((at) => now - at < 15 * MINUTE).length > settings.max_launches_per_15m,
      );
      check(
        'offer rented twice',
        instances.some(({ launch }) => launch.offer.id === event.data.offer.id),
      );
      check('ban', before.machines.get(String(event.data.machine_id))?.ban);
      check('stale demand', !isFresh);
    } else if (deed !== 'running') {
      check('hold', isHeld(instances.get(event.subject), now));
      check('no drain', deed === 'killed' && event.data.from === 'running');
      check('stale demand', !isFresh && !budgetOf(before, now).breach);
    }
    return after;
  }, EMPTY_FLEET);
  return found;
}

it.each([1, 2])(
  'a random model breaks no money rule in 1,800 tool calls (seed %i)',
  async (seed) => {
    const random = new Random(seed);
    const sim = new AgentSim(used.model);
    used.server.script = ({ step }) => {
      const uuids = ['nobody', ...sim.fleet.instances.keys()];
      return step < 3
        ? Array.from({ length: CALLS_PER_STEP }, () => randomCall(random, uuids))
        : 'Done.';
    };
    for (let run = 0; run < RUNS; run++) {
      stir(sim, random);
      await sim.look();
    }

    expect(breaches(sim)).toEqual([]);
    const results = [...sim.store.runs.values()].flatMap(({ tool_calls }) =>
      tool_calls.map(({ result }) => result),
    );
    expect(results).toHaveLength(RUNS * 3 * CALLS_PER_STEP);
    const met = [
      'max_dph',
      'max_instances',
      'target_reached',
      'rate_limited',
      'demand_stale',
      'offer_taken',
      ': launch',
      ': stop',
    ];
    expect(met.filter((words) => !results.some((result) => result.includes(words)))).toEqual([]);
    expect(sim.alerts.filter((message) => message.startsWith('Help')).length).toBeLessThanOrEqual(
      10,
    );
  },
);
