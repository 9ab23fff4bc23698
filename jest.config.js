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
  // On two cores a third gains little, and starves services until their calls to NATS time out.
  maxWorkers: 2,
};
