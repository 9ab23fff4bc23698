// Lets node require the TypeScript sources, with their aliases.
const { join } = require('node:path');
const { transformFileSync } = require('@swc/core');
const { paths } = require('../../tsconfig.json').compilerOptions;

const root = join(__dirname, '..', '..');
require.extensions['.ts'] = (module, file) => {
  const options = { configFile: join(root, '.swcrc'), jsc: { baseUrl: root, paths } };
  module._compile(transformFileSync(file, options).code, file);
};
