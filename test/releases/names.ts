import { inPackage } from '@drover/config';
import { readdirSync, readFileSync } from 'node:fs';
import { COMMANDS, HIDDEN } from '../../apps/cli/src/commands';

/** A name with those that it lies within, such as "POST /api/kill > body > force". */
const WITHIN = ' > ';
const within = (parent, names) => [parent, ...names.map((name) => parent + WITHIN + name)];

/** The fields of a JSON schema, and the words that they can hold. */
function fieldsOf(schema) {
  if (typeof schema !== 'object' || schema === null) return [];
  const { properties = {}, anyOf = [], oneOf = [], allOf = [] } = schema;
  return [
    ...Object.entries(properties).flatMap(([name, field]) => within(name, fieldsOf(field))),
    ...(schema.enum ?? [schema.const]).filter((word) => typeof word === 'string'),
    ...[schema.items, schema.additionalProperties, ...anyOf, ...oneOf, ...allOf].flatMap(fieldsOf),
  ];
}

const contentOf = (part) =>
  Object.values(part?.content ?? {}).flatMap(({ schema }) => fieldsOf(schema));

const routesOf = ({ paths }) =>
  Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).flatMap(([method, { parameters, requestBody, responses }]) =>
      within(`${method.toUpperCase()} ${path}`, [
        ...within('request', [
          ...parameters.flatMap(({ name, schema }) => within(name, fieldsOf(schema))),
          ...contentOf(requestBody),
        ]),
        ...within('reply', Object.values(responses).flatMap(contentOf)),
      ]),
    ),
  );

const eventsOf = ({ channels }) =>
  Object.entries(channels).flatMap(([type, { address, messages }]) =>
    within(type, [address, ...fieldsOf(messages.event.payload)]),
  );

const flagsOf = (command) =>
  within(command.name(), [
    ...command.options.flatMap(({ short, long }) => [short, long].filter(Boolean)),
    ...command.commands.flatMap(flagsOf),
  ]);

async function commands() {
  const shown = [...COMMANDS].filter(([name]) => !HIDDEN.includes(name));
  const loaded = await Promise.all(shown.map(([, load]) => load()));
  return within('drover', loaded.flatMap(flagsOf));
}

const variables = () =>
  readdirSync(inPackage('docs'), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.md'))
    .map((file) => readFileSync(inPackage(`docs/${file}`), 'utf8'))
    .flatMap((page) => page.match(/\b(DROVER|VAST|OPENAI|CURIO|NATS|WORKER)(_[A-Z]+)+\b/g) ?? []);

/** All that a user's program can name. Settings are the fields of /api/agent/config. */
export async function namesOf({ operator }) {
  const get = async (path) => (await operator(`GET ${path}`)).body;
  const names = [
    ...routesOf(await get('/openapi.json')),
    ...eventsOf(await get('/asyncapi.json')),
    ...((await get('/metrics')).match(/(?<=^# TYPE )drover_\w+/gm) ?? []),
    ...(await commands()),
    ...variables(),
  ];
  return [...new Set(names)].sort();
}

/** The outermost names that are gone, but for those that an upgrade step has in backticks. */
export function unexplainedLosses(before: string[], now: string[], changelog: string) {
  const kept = new Set(now);
  const steps = changelog.split(/^#+ /m).filter((section) => section.startsWith('Upgrading'));
  const quoted = new Set(steps.join('').match(/(?<=`)[^`]+(?=`)/g));
  return before.filter((name) => {
    const path = name.split(WITHIN);
    const parent = path.slice(0, -1).join(WITHIN);
    return !kept.has(name) && (!parent || kept.has(parent)) && !quoted.has(path.at(-1));
  });
}
