const { join } = require('node:path');

const ROOT = join(__dirname, '..', '..');

/** A path inside the checkout. */
exports.inProject = (...parts) => join(ROOT, ...parts);
