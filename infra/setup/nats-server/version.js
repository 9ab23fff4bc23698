const { run } = require('../run');

/** Drover's own rule is in @drover/bus. A test holds the two together. */
function isAccepted(version) {
  const isBefore = (other) => version.localeCompare(other, 'en', { numeric: true }) < 0;
  return !isBefore('2.10.0') && (isBefore('2.10.20') || !isBefore('2.10.23'));
}

/** Rejects if the program is missing, or is a release that Drover refuses. */
async function acceptedVersionOf(binary) {
  const [version] = /\d+\.\d+\.\d+/.exec(await run(binary, ['--version']));
  if (!isAccepted(version)) throw new Error(`version ${version} can lose events`);
  return version;
}

module.exports = { acceptedVersionOf, isAccepted };
