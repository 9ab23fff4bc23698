const { mkdirSync, mkdtempSync, renameSync, rmSync } = require('node:fs');
const { delimiter, dirname, join } = require('node:path');
const { say, step } = require('../progress');
const { inProject } = require('../project');
const { fromDebian13, fromSystemPackages } = require('./apt');
const { fromRelease } = require('./release');
const { acceptedVersionOf } = require('./version');

const INSTALLED = inProject('.tools', 'bin', 'nats-server');

const SOURCES = {
  "Debian 13's package": fromDebian13,
  "the system's packages": fromSystemPackages,
  "its makers' release": fromRelease,
};

const isUsable = (binary) => acceptedVersionOf(binary).then(Boolean, () => false);

/** Whether Drover will find one that it accepts. Set-up's own goes before one that it refuses. */
async function findNatsServer() {
  if (await isUsable('nats-server')) return true;
  if (!(await isUsable(INSTALLED))) return false;
  process.env.PATH = [dirname(INSTALLED), process.env.PATH].filter(Boolean).join(delimiter);
  return true;
}

async function ensureNatsServer() {
  if (await findNatsServer()) return;
  await installNatsServer();
  await findNatsServer();
}

/** Puts nats-server in .tools/bin, without root. */
function installNatsServer() {
  return step('Getting nats-server', async () => {
    const scratch = scratchFolder();
    try {
      const { binary, version, source } = await firstBuild(scratch);
      renameSync(binary, INSTALLED);
      say(`  ${version}, from ${source}`);
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  });
}

function scratchFolder() {
  try {
    mkdirSync(dirname(INSTALLED), { recursive: true });
    return mkdtempSync(inProject('.tools', 'download-'));
  } catch (error) {
    // As in a package that root has installed.
    throw cannotGet([`  ${error.message}`]);
  }
}

async function firstBuild(scratch) {
  const failures = [];
  for (const [source, obtain] of Object.entries(SOURCES)) {
    try {
      const binary = await obtain(mkdtempSync(join(scratch, 'source-')));
      return { binary, source, version: await acceptedVersionOf(binary) };
    } catch (error) {
      failures.push(`  ${source}: ${error.message.split('\n').at(-1)}`);
    }
  }
  throw cannotGet(failures);
}

function cannotGet(failures) {
  return new Error(
    [
      'Drover needs nats-server, and set-up could not get it.',
      ...failures,
      'Install version 2.10.27 or later on your PATH, and run this again: `brew install nats-server`,',
      'or a download from https://nats.io/download.',
    ].join('\n'),
  );
}

module.exports = { ensureNatsServer, findNatsServer };
