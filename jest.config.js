module.exports = {
  roots: ['<rootDir>/apps', '<rootDir>/libs', '<rootDir>/test'],
  globalSetup: '<rootDir>/test/support/temp-root.js',
  runtime: '<rootDir>/test/support/jest-runtime.js',
  testSequencer: '<rootDir>/test/support/jest-sequencer.js',
  testRegex: '\\.spec\\.ts$',
  transform: { '\\.ts$': '@swc/jest' },
  // Node's own streams and `fetch` need these.
  fakeTimers: { doNotFake: ['nextTick', 'queueMicrotask', 'setImmediate'] },
  // An upper bound for hangs. Tests wait for conditions, so a passing one never comes near it.
  testTimeout: 120_000,
  // Enough to keep two cores busy while some tests wait. Many more would starve their servers.
  maxWorkers: 3,
};
