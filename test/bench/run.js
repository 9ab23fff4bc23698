// `npm run bench -- NAME` runs test/bench/NAME.ts from the sources.
const { readdirSync } = require('node:fs');
require('../support/typescript');

const names = readdirSync(__dirname).flatMap((file) => /^(.*)\.ts$/.exec(file)?.[1] ?? []);
const [name] = process.argv.splice(2, 1);
if (names.includes(name)) {
  require(`./${name}.ts`);
} else {
  console.error(`Usage: npm run bench -- NAME, where NAME is one of: ${names.join(', ')}`);
  process.exitCode = 1;
}
