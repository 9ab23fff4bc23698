// Runs the specs in plain Node, outside jest's sandbox. A worker then loads Nest, TypeORM and the
// sources once for all its spec files, and their code stays optimised. The price: `jest.mock` and
// `--coverage` do nothing, and a spec must put back whatever it changes in `process` or a module.
const { ModernFakeTimers } = require('@jest/fake-timers');
const { default: Runtime } = require('jest-runtime');
const { AsyncLocalStorage } = require('node:async_hooks');
const { createRequire } = require('node:module');
require('./typescript');

const sourceMaps = new Map();
// Jest would leave one behind for each spec file, and each makes every promise slower.
const storage = new AsyncLocalStorage();
const asyncHooks = {
  AsyncLocalStorage: function () {
    return storage;
  },
};

module.exports = class PlainRuntime extends Runtime {
  constructor(config, environment, resolver, transformer, ...rest) {
    super(config, environment, resolver, transformer, ...rest);
    environment.fakeTimersModern = new ModernFakeTimers({ config, global: globalThis });
    // Jest's transformer has a cache on disk.
    require.extensions['.ts'] = (module, file) => {
      const { code, sourceMapPath } = transformer.transform(file, {});
      sourceMaps.set(file, sourceMapPath);
      module._compile(code, file);
    };
  }

  requireModule(from, name, ...rest) {
    if (!from.endsWith('.spec.ts')) return super.requireModule(from, name, ...rest);
    Object.assign(globalThis, this.requireModuleOrMock(from, '@jest/globals'));
    return require(from);
  }

  /** The test framework's packages too, since `expect` must know the specs' `String` and `Error`. */
  requireInternalModule(from, name) {
    if (name === 'node:async_hooks') return asyncHooks;
    return name ? createRequire(from)(name) : super.requireInternalModule(from);
  }

  getSourceMaps() {
    return sourceMaps;
  }
};
