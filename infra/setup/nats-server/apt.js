const { mkdirSync, readdirSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { run } = require('../run');

const DEBIAN_KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';

/** Debian 12 has only 2.9. Debian 13's 2.10 runs on it too, and is on the same mirror. */
async function fromDebian13(folder) {
  const format = ['--no-release-info', '--format', '$(REPO_URI) $(RELEASE) $(COMPONENT)'];
  const sources = await run('apt-get', ['indextargets', ...format]);
  const mirror = /^(\S+\/debian\/?) bookworm main$/m.exec(sources)?.[1];
  if (!mirror) throw new Error('this system does not use a Debian 12 mirror');

  const list = join(folder, 'sources.list');
  writeFileSync(list, `deb [signed-by=${DEBIAN_KEYRING}] ${mirror} trixie main\n`);
  return unpack(folder, [`Dir::Etc::SourceList=${list}`, 'Dir::Etc::SourceParts=-']);
}

function fromSystemPackages(folder) {
  return unpack(folder, []);
}

// With its state in our folder, apt needs no root and changes nothing on the system.
async function unpack(folder, settings) {
  const [lists, cache, tree] = ['lists', 'cache', 'tree'].map((name) => join(folder, name));
  for (const path of [join(lists, 'partial'), cache]) mkdirSync(path, { recursive: true });
  const options = [
    ...settings,
    `Dir::State::Lists=${lists}`,
    `Dir::Cache=${cache}`,
    'Acquire::Languages=none',
    // Whatever this system allows, take only what the archive has signed.
    'Acquire::AllowInsecureRepositories=false',
    'APT::Get::AllowUnauthenticated=false',
  ].flatMap((setting) => ['-o', setting]);

  // One broken third-party source fails the update. The download tells whether that matters.
  await run('apt-get', [...options, 'update']).catch(() => undefined);
  await run('apt-get', [...options, 'download', 'nats-server'], { cwd: folder });
  const archive = readdirSync(folder).find((name) => name.endsWith('.deb'));
  await run('dpkg', ['-x', join(folder, archive), tree]);

  const files = readdirSync(tree, { recursive: true });
  return join(
    tree,
    files.find((file) => file.endsWith('bin/nats-server')),
  );
}

module.exports = { fromDebian13, fromSystemPackages };
