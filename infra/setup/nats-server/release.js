const { createHash } = require('node:crypto');
const { readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { run } = require('../run');

const VERSION = 'v2.10.27';
const RELEASES = 'https://github.com/nats-io/nats-server/releases/download';
const ARCHITECTURES = { x64: 'amd64', arm: 'arm7' };
const DOWNLOAD_TIMEOUT_MS = 300_000;

exports.fromRelease = async function fromRelease(folder) {
  const release = `${process.env.DROVER_NATS_RELEASES_URL ?? RELEASES}/${VERSION}`;
  const architecture = ARCHITECTURES[process.arch] ?? process.arch;
  const name = `nats-server-${VERSION}-${process.platform}-${architecture}`;
  const file = `${name}.tar.gz`;

  // Sums from the same place as the archive would show a broken download, but not a forged one.
  const pinned = readFileSync(join(__dirname, 'SHA256SUMS'), 'utf8').split('\n');
  const [expected] = pinned.find((line) => line.endsWith(file))?.split(' ') ?? [];
  if (!expected) throw new Error(`no digest is pinned for ${file}`);

  const archive = await download(`${release}/${file}`);
  if (createHash('sha256').update(archive).digest('hex') !== expected) {
    throw new Error(`${file} does not match its checksum, which is pinned`);
  }
  writeFileSync(join(folder, file), archive);
  await run('tar', ['-xzf', file], { cwd: folder });
  return join(folder, name, 'nats-server');
};

async function download(url) {
  try {
    const hasProxy = Object.keys(process.env).some((name) => /^https?_proxy$/i.test(name));
    // Set-up has built Drover by now.
    const send = hasProxy ? require('../../../dist/libs/outgoing/src').send : fetch;
    const response = await send(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    throw new Error(`could not download ${url} (${error.cause?.code ?? error.message})`);
  }
}
