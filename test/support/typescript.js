// Lets node require the TypeScript sources, with their aliases.
const Module = require('node:module');
const { join } = require('node:path');
const { transformFileSync } = require('@swc/core');
const { paths } = require('../../tsconfig.json').compilerOptions;

const root = join(__dirname, '..', '..');
require.extensions['.ts'] = (module, file) => {
  const options = { configFile: join(root, '.swcrc'), jsc: { baseUrl: root, paths } };
  module._compile(transformFileSync(file, options).code, file);
};

// A dynamic import names the built file.
const resolve = Module._resolveFilename;
Module._resolveFilename = (request, parent, ...rest) => {
  const inSources = request.startsWith('.') && parent?.filename?.endsWith('.ts');
  return resolve.call(Module, inSources ? request.replace(/\.js$/, '') : request, parent, ...rest);
};
