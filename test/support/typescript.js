// Lets node require the TypeScript sources, with their aliases.
const Module = require('node:module');
const { join } = require('node:path');
const { transformFileSync } = require('@swc/core');
const { paths } = require('../../tsconfig.json').compilerOptions;

const root = join(__dirname, '..', '..');
require.extensions['.ts'] = (module, file) =>
  module._compile(transformFileSync(file, { configFile: join(root, '.swcrc') }).code, file);

const resolve = Module._resolveFilename;
Module._resolveFilename = (request, parent, ...rest) => {
  if (Object.hasOwn(paths, request)) return join(root, paths[request][0]);
  // A dynamic import names the built file.
  const inSources = request.startsWith('.') && parent?.filename?.endsWith('.ts');
  return resolve.call(Module, inSources ? request.replace(/\.js$/, '') : request, parent, ...rest);
};
