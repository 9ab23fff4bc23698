// `npm run bench -- NAME` runs test/bench/NAME.ts from the sources. With no name, it builds Drover
// and runs the benchmarks that docs/reference/measurements.md reports.
const { spawnSync } = require('node:child_process');
const { readdirSync } = require('node:fs');
const { availableParallelism, cpus } = require('node:os');
require('../support/typescript');

const AT_SCALE = [
  'lifecycles',
  'latency',
  'dispatch',
  'api',
  'api --instances 10000',
  'soak',
  'history --events 100000',
  'history',
  'command',
];

const names = readdirSync(__dirname).flatMap((file) => /^(.*)\.ts$/.exec(file)?.[1] ?? []);
const [name] = process.argv.splice(2, 1);

function node(...args) {
  if (spawnSync(process.execPath, args, { stdio: 'inherit' }).status !== 0) process.exit(1);
}

if (name === undefined) {
  node(require.resolve('../../infra/setup/setup.js'));
  console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.version}`);
  for (const each of AT_SCALE) node(__filename, ...each.split(' '));
} else if (names.includes(name)) {
  require(`./${name}.ts`);
} else {
  console.error(`Usage: npm run bench [-- NAME], where NAME is one of: ${names.join(', ')}`);
  process.exitCode = 1;
}
