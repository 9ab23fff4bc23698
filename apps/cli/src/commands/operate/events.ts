import {
  isDivergence,
  Place,
  placeText,
  span,
  type ApiEvent,
  type Client,
  type FollowOptions,
} from '@drover/api';
import { EVENTS, roundedBid, usd, type EventData } from '@drover/fleet';
import { InvalidArgumentError, type Command } from 'commander';
import { outageReporter, withApi } from '../../client/connect';
import { findUuid } from '../../client/find-instance';
import { pastTime, wholeNumber } from '../../terminal/arguments';
import { command, type JsonOption } from '../../terminal/command';
import { gpus, timestamp, shortUuid } from '../../terminal/format';
import { colors, print, printJsonLine, Styled, type Line } from '../../terminal/output';

interface Options extends JsonOption {
  follow?: boolean;
  after?: Place;
  since?: string;
  tail?: number;
  uuid?: string;
  type?: string[];
}

const PAGE = 1000;
const TAIL_BEFORE_FOLLOWING = 10;

export const eventsCommand = (): Command =>
  command(
    'events',
    'Print the log of events, oldest first. With --json, one object a line',
    'events --follow',
    'events --type killed,alert --since 2h',
    'events --follow --json --after 1200',
  )
    .option('-f, --follow', 'go on printing, with no gap even if Drover restarts')
    .option(
      '--after <seq>',
      'only events after this one. SEQ@TIME also checks that the log holds it',
      place,
    )
    .option('--since <time>', 'only events from this time on, or this recent', pastTime)
    .option(
      '-n, --tail <count>',
      `only the last so many (with --follow alone: ${TAIL_BEFORE_FOLLOWING})`,
      wholeNumber,
    )
    .option('--uuid <uuid>', "only this instance's events")
    .option('--type <types>', 'only these, such as killed, alert or instance.running', types)
    .action(withApi(events));

/** A type is named by any run of its words. */
const isOfType = (type: string, words: string): boolean => `.${type}.`.includes(`.${words}.`);

function types(text: string, earlier: string[] = []): string[] {
  const named = text.split(',').map((words) => words.trim().replace(/\.?\*$/, ''));
  const unknown = named.find((words) => !Object.keys(EVENTS).some((type) => isOfType(type, words)));
  if (unknown === undefined) return [...earlier, ...named];
  const known = Object.keys(EVENTS).map((type) => type.replace('drover.', ''));
  throw new InvalidArgumentError(`There is no type "${unknown}". There are: ${known.join(', ')}.`);
}

function place(text: string): Place {
  const { data } = Place.safeParse(text);
  if (data) return data;
  throw new InvalidArgumentError('Give a whole number, or SEQ@TIME with the time of that event.');
}

async function events(api: Client, options: Options): Promise<undefined> {
  const { follow, since, type, json } = options;
  const uuid = options.uuid === undefined ? undefined : await findUuid(api, options.uuid);
  const fromNow = follow && options.after === undefined && since === undefined;
  const tail = options.tail ?? (fromNow ? TAIL_BEFORE_FOLLOWING : undefined);
  const isWanted = (event: ApiEvent) =>
    isDivergence(event) ||
    ((!type || type.some((words) => isOfType(event.type, words))) &&
      (!since || Date.parse(event.time) >= Date.parse(since)));
  const show = (event: ApiEvent) => (json ? printJsonLine(event) : print([lineOf(event)]));

  let after = options.after ? placeText(options.after) : 0;
  if (tail !== undefined && !type && !uuid && !options.after) {
    const [last] = (await api.events({ tail: 1 })).events;
    after = Math.max(0, (last?.seq ?? 0) - tail);
  }
  let kept: ApiEvent[] = [];
  for await (const page of pagesOf(api, { after, uuid })) {
    after = placeAfter(page) ?? after;
    const wanted = page.filter(isWanted);
    if (tail === undefined) wanted.forEach(show);
    else {
      wanted.filter(isDivergence).forEach(show);
      const stored = wanted.filter((event) => !isDivergence(event));
      if (tail > 0) kept = [...kept, ...stored].slice(-tail);
    }
  }
  kept.forEach(show);
  if (!follow) return;
  for await (const event of api.follow({ after, uuid, onConnection: outageReporter() })) {
    if (isWanted(event)) show(event);
  }
}

/** The log as far as it goes now. */
export async function* pagesOf(api: Client, { after, uuid }: FollowOptions) {
  for (;;) {
    const { events: page } = await api.events({ after, uuid, limit: PAGE });
    yield page;
    if (page.length < PAGE) return;
    after = placeAfter(page);
  }
}

function placeAfter(page: ApiEvent[]): string | undefined {
  const last = page.at(-1);
  return last && placeText(last);
}

function lineOf(event: ApiEvent): Line {
  const { seq, time, type, subject = '' } = event as Partial<ApiEvent>;
  const name = (type ?? '').replace('drover.', '').padEnd(25);
  const isBad = type === 'drover.instance.killed' || type === 'drover.alert.raised';
  return Styled.join(
    [
      Styled.of(`${String(seq).padStart(6)}  ${time ? timestamp(time) : '-'}`, colors.dim),
      isBad ? Styled.of(name, colors.red) : name,
      `${shortUuid(subject).padEnd(8)}  ${detailOf(event)}${byOf(event)}`.trimEnd(),
    ],
    '  ',
  );
}

const byOf = ({ data }: Partial<ApiEvent>): string =>
  data && 'by' in data && data.by ? ` [by ${data.by}]` : '';

/** What an event says beyond its type and subject, in one line. */
export function detailOf({ type, data }: ApiEvent): string {
  switch (type) {
    case 'drover.instance.launching':
      return `offer ${data.offer.id}, ${gpus(data) ?? ''} at ${usd(data.dph)}/h${data.bid ? ` with a bid of $${data.bid}` : ''}: ${data.reason}`;
    case 'drover.instance.outbid':
      return data.min_bid === null ? '' : `the least bid is $${roundedBid(data.min_bid)}`;
    case 'drover.instance.bid_changed':
    case 'drover.instance.bid_refused':
      return `$${data.bid} an hour: ${data.reason}`;
    case 'drover.instance.bid_placed':
      return `$${data.bid} an hour`;
    case 'drover.instance.rented':
    case 'drover.instance.rental_changed':
      return `rental ${data.rental.vast_id} on machine ${data.machine_id ?? 'unknown'}, ${usd(data.dph)}/h`;
    case 'drover.instance.imported':
      return `${data.label} from vast-manager, ${data.state}`;
    case 'drover.instance.registered':
      return `as ${data.label}, runner ${data.runner_id}`;
    case 'drover.instance.bench_done':
      return `${data.rate} proofs/h`;
    case 'drover.instance.running':
      return data.reason ?? (data.boot_s === null ? '' : `after a boot of ${span(data.boot_s)}`);
    case 'drover.instance.killed':
      return `${data.cause}, while ${data.from ?? 'unknown'}: ${data.reason}`;
    case 'drover.instance.held':
      return `until ${timestamp(data.until)}: ${data.reason}`;
    case 'drover.instance.usage':
      return usageOf(data.usage);
    case 'drover.instance.results':
      return `${data.done} proofs settled and ${data.failed} jobs failed, in ${span(data.work_s)} with work`;
    case 'drover.instance.charged':
      return `${usd(data.usd, 3)} for ${data.day}`;
    case 'drover.token.created':
      return `${data.name}, ${data.role}`;
    case 'drover.instance.struck':
      return `Curio refused its proof of ${data.request_id}`;
    case 'drover.instance.diagnosed':
      return data.finding.cause;
    case 'drover.settings.changed':
      return changesOf(data);
    case 'drover.alert.raised':
      return `${data.severity}: ${data.message}`;
    case 'drover.action.recorded':
      return `${data.kind}, ${data.status}: ${data.refusal?.message ?? data.reason}`;
    case 'drover.agent.used_tokens':
      return `${data.input} in, ${data.output} out`;
    case 'drover.note.added':
      return `machine ${data.machine_id}: ${data.note}`;
    default:
      return fallbackDetail(data);
  }
}

/** Serves the plainer types, and any that a later release adds. */
function fallbackDetail(data: object | undefined): string {
  const { reason, message, text, status } = (data ?? {}) as Record<string, unknown>;
  return [reason, message, text, status].find((words) => typeof words === 'string') ?? '';
}

export const usageOf = ({ proofs, busy_s, idle_s }: EventData<'drover.instance.usage'>['usage']) =>
  `${proofs} proofs, busy for ${span(busy_s)}, idle for ${span(idle_s)}`;

function changesOf({ changes, previous }: EventData<'drover.settings.changed'>): string {
  const before = new Map(Object.entries(previous));
  return Object.entries(changes)
    .map(([key, value]) => `${key}: ${String(before.get(key))} → ${String(value)}`)
    .join(', ');
}
