import { OPERATOR_ROUTES, WORKER_ROUTES, type Route } from '@drover/api';
import { subjectOf } from '@drover/bus';
import {
  EVENTS,
  headingOf,
  paragraphsOf,
  REMEDIES,
  SETTING_KEYS,
  settingInfo,
  Settings,
  SettingsPatch,
  type EventType,
  type Remedy,
} from '@drover/fleet';
import { Help, type Command } from 'commander';
import type { z } from 'zod';
import { COMMANDS, HIDDEN } from '../../apps/cli/src/commands';

const code = (text: string) => `\`${text}\``;
const paragraphs = (texts: string[]) => texts.filter(Boolean).join('\n\n');
const list = (items: string[]) => items.map((item) => `- ${item}`).join('\n');

const table = (head: string[], rows: string[][]) =>
  [head, head.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');

function settings(): string {
  const rows = SETTING_KEYS.map((key) => {
    const { group, unit = '', default: value } = settingInfo(key);
    const shown = value === null ? 'None' : `${code(String(value))} ${unit}`.trim();
    return [group, code(key), shown, Settings.shape[key].description ?? ''];
  });
  return table(['Group', 'Key', 'Default', 'Meaning'], rows);
}

const fieldsOf = (schema?: z.ZodObject) => Object.entries<z.ZodType>(schema?.shape ?? {});

function routes(byName: Record<string, Route>): string {
  const input = ({ query, body, consumes }: Route) => {
    if (consumes) return 'Plain text';
    if (body === SettingsPatch) return 'Any [settings](configuration.md#settings)';
    return [...fieldsOf(query), ...fieldsOf(body)]
      .map(([name, field]) => code(field.safeParse(undefined).success ? `${name}?` : name))
      .join(' ');
  };
  const rows = Object.values(byName).map((route) => [
    code(`${route.method} ${route.path}`),
    input(route),
    route.summary,
  ]);
  return table(['Route', 'Input', 'Does'], rows);
}

/** `shared` are the fields that the page describes once, above the table. */
function events(types: EventType[], shared: string[]): string {
  const rows = types.map((type) => [
    code(subjectOf({ type, subject: 'ID' }).replace('fleet.instance.ID.', '')),
    Object.keys(EVENTS[type].shape)
      .filter((name) => !shared.includes(name))
      .map(code)
      .join(' '),
    EVENTS[type].description ?? '',
  ]);
  return table(['Event', 'Data', 'Means'], rows);
}

const EVENT_TYPES = Object.keys(EVENTS) as EventType[];
const isOfInstance = (type: EventType) => type.startsWith('drover.instance.');
const BARE_TRANSITION = Object.keys(EVENTS['drover.instance.params_done'].shape);

/** Shown in the usage line only, since they mean the same everywhere. */
const COMMON_FLAGS = ['--json', '--yes', '--reason'];

function command(one: Command, parent = 'drover'): string {
  const help = new Help();
  const name = `${parent} ${one.name()}`;
  const common = one.options.filter(({ long = '' }) => COMMON_FLAGS.includes(long));
  const usage = [
    name,
    one.usage().replace(/\[options] ?/, ''),
    ...common.map(({ flags }) => `[${flags}]`),
  ];
  return paragraphs([
    `### ${name}`,
    `${code(usage.filter(Boolean).join(' '))}: ${one.description()}.`,
    list([
      ...help
        .visibleArguments(one)
        .map((argument) => `${code(argument.name())}: ${help.argumentDescription(argument)}`),
      ...one.options
        .filter((option) => !common.includes(option))
        .map((option) => `${code(option.flags)}: ${help.optionDescription(option)}`),
    ]),
    ...one.commands.map((child) => command(child, name)),
  ]);
}

async function commands(): Promise<string> {
  const all = await Promise.all([...COMMANDS.values()].map((load) => load()));
  return paragraphs(all.filter((one) => !HIDDEN.includes(one.name())).map((one) => command(one)));
}

const remedy = ([kind, entry]: [string, Remedy]) =>
  paragraphs([
    `## ${headingOf(kind)}`,
    ...paragraphsOf(kind, entry),
    `**Next:** ${entry.next}`,
    list(entry.more ?? []),
  ]);

/** By page, and by the name in the comment that opens the part. */
export const GENERATED: Record<string, Record<string, () => string | Promise<string>>> = {
  'docs/reference/configuration.md': { settings },
  'docs/reference/cli.md': { commands },
  'docs/reference/api.md': {
    'worker-routes': () => routes(WORKER_ROUTES),
    'operator-routes': () => routes(OPERATOR_ROUTES),
  },
  'docs/reference/events.md': {
    'instance-events': () => events(EVENT_TYPES.filter(isOfInstance), BARE_TRANSITION),
    'other-events': () =>
      events(
        EVENT_TYPES.filter((type) => !isOfInstance(type)),
        ['actor'],
      ),
  },
  'docs/reference/remedies.md': {
    remedies: () => paragraphs(Object.entries<Remedy>(REMEDIES).map(remedy)),
  },
};

/** A page's text with its generated parts made afresh. What is written around them stays. */
export async function regenerate(page: string, text: string): Promise<string> {
  for (const [name, make] of Object.entries(GENERATED[page] ?? {})) {
    const [open, close] = [`<!-- ${name}: made by npm run docs -->`, `<!-- end of ${name} -->`];
    const [from, to] = [text.indexOf(open), text.indexOf(close)];
    if (from < 0 || to < from) throw new Error(`${page} needs the lines ${open} and ${close}`);
    text = text.slice(0, from) + paragraphs([open, await make(), text.slice(to)]);
  }
  return text;
}
