import { inPackage } from '@drover/config';
import { once } from 'node:events';
import { readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { freshEnv, startDrover } from '../../support/drover';
import { describeWith } from '../../support/programs';
import { tempDir } from '../../support/temp';
import { run } from '../../support/production/programs';

describeWith(
  'nats-server',
  'rsync',
  'curl',
)('the nightly backup', () => {
  let drover, monitor;
  afterEach(() => Promise.all([drover?.stop(), monitor?.close()]));

  it('deletes old backups and pings only once they are all copied', async () => {
    const [bin, here, away] = [tempDir(), tempDir(), tempDir()];
    symlinkSync(inPackage('apps/cli/bin/drover.js'), join(bin, 'drover'));
    const old = 'drover-20200101T023000Z.jsonl.gz';
    writeFileSync(join(here, old), '');
    let pings = 0;
    monitor = createServer((_, reply) => reply.end(`${++pings}`)).listen(0, '127.0.0.1');
    await once(monitor, 'listening');
    drover = await startDrover(await freshEnv());
    const backUp = (BACKUP_TO) =>
      run('sh', [inPackage('infra/one-box/drover-backup'), here], {
        cwd: bin,
        env: {
          PATH: `${bin}:${process.env.PATH}`,
          DROVER_DATA_DIR: drover.env.DROVER_DATA_DIR,
          BACKUP_TO,
          BACKUP_KEEP: '1',
          BACKUP_PING_URL: `http://127.0.0.1:${monitor.address().port}/`,
        },
      });

    await expect(backUp(join(away, 'no/such/folder'))).rejects.toThrow('rsync');
    expect([readdirSync(here), pings]).toEqual([[old, expect.any(String)], 0]);

    await backUp(away);
    const copies = readdirSync(away);
    expect([copies[0], readdirSync(here), pings]).toEqual([old, [copies.at(-1)], 1]);
  });
});
