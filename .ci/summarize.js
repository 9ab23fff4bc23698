// Prints the closing line for jest's JSON results. Fails unless every test ran and passed.
const { readFileSync } = require('node:fs');

const results = JSON.parse(readFileSync(process.argv[2], 'utf8'));

const skipped = results.testResults
  .flatMap((file) => file.assertionResults)
  .filter(({ status }) => status !== 'passed' && status !== 'failed');
for (const { fullName } of skipped) console.log(`Skipped, which CI does not allow: ${fullName}`);

// A spec file that could not even load has no tests to count.
const failed = results.numFailedTests + results.numRuntimeErrorTestSuites;
const andSkipped = skipped.length > 0 ? `, ${skipped.length} skipped` : '';
console.log(`${results.numPassedTests} passed, ${failed} failed${andSkipped}`);

process.exitCode = results.numPassedTests > 0 && failed + skipped.length === 0 ? 0 : 1;
