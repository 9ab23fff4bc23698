const { chmodSync, mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

/** For jest and the benchmarks: one folder for all of a run's temporary files, removed at its end. */
module.exports = () => {
  const root = mkdtempSync(join(tmpdir(), 'drover-'));
  // When the tests run as root, PostgreSQL runs as another user and must reach its own folder.
  chmodSync(root, 0o711);
  process.env.TEST_TEMP_ROOT = root;
  process.once('exit', () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
};
