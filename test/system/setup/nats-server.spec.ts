import { requireSafeServer } from '@drover/bus';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { isAccepted } from '../../../infra/setup/nats-server/version';
import { freshProject, natsServer } from './project';

const NAME = `nats-server-v2.10.27-${process.platform}-${process.arch.replace('x64', 'amd64')}`;
const MIRROR = 'http://127.0.0.1/debian/';

// Its "package" is the program itself: 2.10 from a private list that names trixie, else 2.9.
const APT_GET = `#!/bin/sh
case "$*" in
  indextargets*) cat release-name ;;
  *SourceList*download*) grep -q '${MIRROR} trixie main' sources.list && cp "$ROOT/new" nats.deb ;;
  *download*) cp "$ROOT/old" nats.deb ;;
esac`;
const DPKG = '#!/bin/sh\nmkdir -p "$3/usr/sbin" && cp "$2" "$3/usr/sbin/nats-server"';

let project: ReturnType<typeof freshProject>;
let files: Record<string, string | Buffer>;

const releases = createServer((request, response) => {
  const body = files[request.url];
  response.writeHead(body ? 200 : 404).end(body);
});
beforeAll(() => once(releases.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => void releases.close());

beforeEach(() => {
  files = {};
  project = freshProject();
  rmSync(project.path('tools/nats-server'));
});

function publishRelease({ pinned = true } = {}) {
  project.write(`${NAME}/nats-server`, natsServer('2.10.27'));
  const archive = execFileSync('tar', ['-czf', '-', NAME], { cwd: project.path('.') });
  const checksum = createHash('sha256').update(archive).digest('hex');
  files[`/v2.10.27/${NAME}.tar.gz`] = archive;
  files['/v2.10.27/SHA256SUMS'] = `${checksum}  ${NAME}.tar.gz\n`;
  if (pinned) project.write('infra/setup/nats-server/SHA256SUMS', `${checksum}  ${NAME}.tar.gz\n`);
}

function installApt(release: string) {
  project.write('tools/apt-get', APT_GET);
  project.write('tools/dpkg', DPKG);
  project.write('release-name', `${MIRROR} ${release} main\n`);
  project.write('new', natsServer('2.10.26'));
  project.write('old', natsServer('2.9.10'));
}

const run = (script = 'setup') =>
  project.run(script, [], {
    ROOT: project.path('.'),
    DROVER_NATS_RELEASES_URL: `http://127.0.0.1:${(releases.address() as AddressInfo).port}`,
  });

async function versionAfterSetup() {
  expect(await run()).toMatchObject({ code: 0 });
  return execFileSync(project.path('.tools/bin/nats-server'), { encoding: 'utf8' });
}

describe('getting nats-server', () => {
  it("prefers Debian 13's package on Debian 12", async () => {
    installApt('bookworm');
    publishRelease();
    expect(await versionAfterSetup()).toContain('2.10.26');
  });

  it("prefers the makers' release to a system package that cannot sync each write", async () => {
    installApt('other');
    publishRelease();
    expect(await versionAfterSetup()).toContain('2.10.27');
  });

  it('takes no system package that Drover would refuse', async () => {
    installApt('other');
    expect(await run()).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('version 2.9.10 can lose events'),
    });
  });

  it('replaces its own, and passes over one on PATH, if Drover would refuse them', async () => {
    project.write('.tools/bin/nats-server', natsServer('2.9.10'));
    project.write('tools/nats-server', natsServer('2.10.21'));
    project.write(
      'apps/cli/bin/drover.js',
      "require('child_process').execFileSync('nats-server', { stdio: 'inherit' })",
    );
    publishRelease();
    expect(await run('start')).toMatchObject({ code: 0, stdout: 'nats-server: v2.10.27\n' });
  });

  it('accepts the same releases as Drover', () => {
    const droverAccepts = (version) => {
      try {
        requireSafeServer(version);
        return true;
      } catch {
        return false;
      }
    };
    const versions = Array.from({ length: 8 * 40 }, (_, n) => `2.${8 + (n % 8)}.${n >> 3}`);
    expect(versions.filter(isAccepted)).toEqual(versions.filter(droverAccepts));
  });

  it('downloads the release once, and leaves nothing else behind', async () => {
    publishRelease();
    expect(await versionAfterSetup()).toContain('2.10.27');
    expect(readdirSync(project.path('.tools'))).toEqual(['bin']);
    expect((await run()).stderr).toBe('Drover is set up.\n');
  });

  it("refuses a download that matches the mirror's checksum, but not the pinned one", async () => {
    publishRelease({ pinned: false });
    expect(await run()).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/does not match its checksum|no digest is pinned/),
    });
    expect(project.has('.tools/bin/nats-server')).toBe(false);
  });

  it('says how to install it when every source fails, and still runs the tests', async () => {
    const advice = expect.stringMatching(/apt-get is not installed[^]*HTTP 404[^]*brew install/);
    expect(await run('start')).toMatchObject({ code: 1, stdout: '', stderr: advice });
    expect(await run('test')).toMatchObject({ code: 0, stdout: 'jest\n', stderr: advice });
  });
});
