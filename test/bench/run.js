// `npm run bench -- NAME` runs test/bench/NAME.ts from the sources.
const { readdirSync } = require('node:fs');
const { join } = require('node:path');
const { transformFileSync } = require('@swc/core');
const { paths } = require('../../tsconfig.json').compilerOptions;

const root = join(__dirname, '..', '..');
require.extensions['.ts'] = (module, file) => {
  const options = { configFile: join(root, '.swcrc'), jsc: { baseUrl: root, paths } };
  module._compile(transformFileSync(file, options).code, file);
};

const names = readdirSync(__dirname).flatMap((file) => /^(.*)\.ts$/.exec(file)?.[1] ?? []);
const [name] = process.argv.splice(2, 1);
if (names.includes(name)) {
  require(`./${name}.ts`);
} else {
  console.error(`Usage: npm run bench -- NAME, where NAME is one of: ${names.join(', ')}`);
  process.exitCode = 1;
}
