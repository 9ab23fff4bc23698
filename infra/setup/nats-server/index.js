const { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } = require('node:fs');
const { dirname, join } = require('node:path');
const { say, step } = require('../progress');
const { inProject } = require('../project');
const { run } = require('../run');
const { fromDebian13, fromSystemPackages } = require('./apt');
const { fromRelease } = require('./release');

const INSTALLED = inProject('.tools', 'bin', 'nats-server');

const SOURCES = {
  "Debian 13's package": fromDebian13,
  "the system's packages": fromSystemPackages,
  "its makers' release": fromRelease,
};

const versionOf = async (binary) => /v[\d.]+/.exec(await run(binary, ['--version']))[0];
const syncsEachWrite = ({ version }) => !/^v2\.\d\./.test(version);

async function ensureNatsServer() {
  if (existsSync(INSTALLED)) return;
  await versionOf('nats-server').catch(installNatsServer);
}

/** Puts nats-server in .tools/bin, without root. */
function installNatsServer() {
  return step('Getting nats-server', async () => {
    const scratch = scratchFolder();
    try {
      const { binary, version, source } = await bestBuild(scratch);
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

async function bestBuild(scratch) {
  const failures = [];
  let older;
  for (const [source, obtain] of Object.entries(SOURCES)) {
    try {
      const binary = await obtain(mkdtempSync(join(scratch, 'source-')));
      const build = { binary, source, version: await versionOf(binary) };
      if (syncsEachWrite(build)) return build;
      older ??= build;
    } catch (error) {
      failures.push(`  ${source}: ${error.message.split('\n').at(-1)}`);
    }
  }
  if (older) return older;
  throw cannotGet(failures);
}

function cannotGet(failures) {
  return new Error(
    [
      'Drover needs nats-server, and set-up could not get it.',
      ...failures,
      'Install version 2.10 or later on your PATH, and run this again: `brew install nats-server`,',
      '`sudo apt install nats-server`, or a download from https://nats.io/download.',
    ].join('\n'),
  );
}

module.exports = { ensureNatsServer, installNatsServer };
