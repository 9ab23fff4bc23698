import {
  billInCents,
  place,
  type ApiEvent,
  type Client,
  type InstanceView,
  type RunView,
} from '@drover/api';
import { CAUSE_IN_WORDS, oneLine, usd, type Finding } from '@drover/fleet';
import type { Command } from 'commander';
import { isNotFound, withApi } from '../../client/connect';
import { findUuid } from '../../client/find-instance';
import { UUID } from '../../terminal/arguments';
import { command, type Result } from '../../terminal/command';
import { timeBetween, gpus, timestamp, perProof, costBreakdown } from '../../terminal/format';
import { colors, Styled, type Line } from '../../terminal/output';
import { pairs, table, type Cell } from '../../terminal/table';
import { detailOf, pagesOf, usageOf } from './events';

type Entry = [name: string, value: Cell];

/** These would bury the events that matter. `drover events --uuid` has it all. */
const ROUTINE_EVENTS = new Set([
  'usage',
  'results',
  'rental_changed',
  'create_attempted',
  'reporting',
]);

const ORIGINS = {
  launched: 'launched',
  adopted: 'a rental with no record, which Drover adopted',
  joined: 'started by hand',
  imported: 'imported from vast-manager',
};

export const whyCommand = (): Command =>
  command(
    'why',
    "Tell an instance's story, from the decision that rented it to its bill",
    'why 8103ab83',
  )
    .argument(...UUID)
    .action(withApi(why));

export const diagnoseCommand = (): Command =>
  command('diagnose', 'Have the agent find out what is wrong with an instance', 'diagnose 8103ab83')
    .argument(...UUID)
    .action(withApi(diagnose));

async function diagnose(api: Client, prefix: string): Promise<Result> {
  const json = await api.diagnose({ uuid: await findUuid(api, prefix) });
  return { json, text: pairs(findingIn(json.finding)) };
}

async function why(api: Client, prefix: string): Promise<Result> {
  const uuid = await findUuid(api, prefix);
  const instance = await api.instance({ uuid });
  const events: ApiEvent[] = [];
  for await (const page of pagesOf(api, { after: 0, uuid })) events.push(...page);
  const run = await launchingRun(api, instance);
  return {
    json: { ...instance, cause: instance.kill_cause, run, events },
    text: [
      ...pairs([...identity(instance), ...decision(instance, run)]),
      '',
      ...timeline(events),
      '',
      ...pairs([...outcome(instance), ...findingIn(instance.finding), ...bill(instance)]),
    ],
  };
}

/** Runs expire, and instances do not. */
async function launchingRun(api: Client, { launch }: InstanceView): Promise<RunView | null> {
  if (!launch?.run_id) return null;
  return api.run({ id: launch.run_id }).catch((error: unknown) => {
    if (isNotFound(error)) return null;
    throw error;
  });
}

function identity(instance: InstanceView): Entry[] {
  const { uuid, label, machine_id, vast_id, geolocation, dph, bid, ssh_cmd, state } = instance;
  const rental = [
    gpus(instance),
    machine_id && `machine ${machine_id}`,
    vast_id && `rental ${vast_id}`,
    place(geolocation),
    dph > 0 && `${usd(dph, 3)}/h`,
    bid && `with a bid of $${bid}`,
  ];
  return [
    ['Instance', Styled.join([Styled.of(uuid, colors.bold), `(${label})`])],
    ['Hardware', rental.filter(Boolean).join(', ') || null],
    ['SSH', state === 'killed' ? null : ssh_cmd],
  ];
}

const decision = ({ launch, origin }: InstanceView, run: RunView | null): Entry[] => [
  ['Origin', launch ? `${launch.reason} (decided by the ${launch.actor})` : ORIGINS[origin]],
  ['Run', run && `the ${run.decided_by}, woken by ${run.trigger}. ${oneLine(run.summary)}`],
];

function timeline(events: ApiEvent[]): Line[] {
  const nameOf = ({ type }: ApiEvent) => type.replace('drover.instance.', '');
  const shown = events.filter((event) => !ROUTINE_EVENTS.has(nameOf(event)));
  return table(shown, [
    { title: 'time', cell: ({ time }) => timestamp(time) },
    { title: 'after', cell: ({ time }) => timeBetween(shown[0]?.time ?? time, time), right: true },
    { title: 'event', cell: nameOf },
    { title: 'by', cell: ({ data }) => data.actor },
    { title: 'detail', cell: (event) => detailOf(event) || null },
  ]);
}

function outcome(instance: InstanceView): Entry[] {
  const { kill, state, billing, deadline, held_until, suspended, outbid_at } = instance;
  const { bench_rate, min_rate, measured_rate, usage, proofs_failed } = instance;
  const stillBills = kill && billing ? Styled.of('killed, and STILL BILLING', colors.red) : null;
  return [
    ['State', stillBills ?? `${state}${held_until ? `, held until ${timestamp(held_until)}` : ''}`],
    ['Outbid', outbid_at && `since ${timestamp(outbid_at)}, and paying for its disk only`],
    ['Cause', kill && `${kill.cause}: ${kill.reason} (${timestamp(kill.at)})`],
    ['Deadline', deadline && `${timestamp(deadline.at)} (${deadline.setting})`],
    [
      'Benchmark',
      bench_rate === null ? null : `${bench_rate} proofs/h, against a minimum of ${min_rate}`,
    ],
    ['Work', usage.proofs + usage.busy_s + usage.idle_s > 0 ? usageOf(usage) : null],
    ['Measured', measured_rate === null ? null : `${measured_rate.toFixed(1)} proofs/h`],
    ['Failed jobs', proofs_failed ? String(proofs_failed) : null],
    ['Suspended', kill ? null : suspended],
  ];
}

const findingIn = (finding: Finding | null): Entry[] =>
  finding
    ? [
        ['Diagnosis', `${finding.cause}: ${CAUSE_IN_WORDS[finding.cause]}`],
        ...finding.evidence.map((quote, index): Entry => [
          index === 0 ? 'Evidence' : '',
          `> ${quote}`,
        ]),
        ['Advice', finding.advice || null],
      ]
    : [];

function bill({ bill: exact, billing, usage }: InstanceView): Entry[] {
  const { total, by_state, by_item } = billInCents(exact);
  const each = usage.proofs > 0 ? perProof(exact.total / usage.proofs) : null;
  return [
    ['Bill', `${usd(total)}${billing ? ' so far' : ''}${each ? `, ${each} a proof` : ''}`],
    ['', costBreakdown(by_state) || null],
    ['', costBreakdown(by_item) || null],
  ];
}
