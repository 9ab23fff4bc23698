const { compilerOptions } = require('./tsconfig.json');

const aliases = Object.entries(compilerOptions.paths).map(([alias, [path]]) => [
  `^${alias}$`,
  `<rootDir>/${path}`,
]);

module.exports = {
  roots: ['<rootDir>/apps', '<rootDir>/libs', '<rootDir>/test'],
  globalSetup: '<rootDir>/test/support/temp-root.js',
  testRegex: '\\.spec\\.ts$',
  transform: { '\\.ts$': '@swc/jest' },
  // A dynamic import names the built file.
  moduleNameMapper: { ...Object.fromEntries(aliases), '^(\\..*)\\.js$': '$1' },
  // An upper bound for hangs. Tests wait for conditions, so a passing one never comes near it.
  testTimeout: 120_000,
  maxWorkers: 2,
  // A global is slow to look up in jest's sandbox, and the planner's loops are full of these.
  sandboxInjectedGlobals: ['Math', 'Infinity'],
};
