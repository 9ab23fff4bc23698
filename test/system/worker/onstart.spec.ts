import { DEFAULT_SETTINGS, onstartOf, UNRECORDED_SETTINGS } from '@drover/fleet';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter } from 'node:path';
import { describeWith } from '../../support/programs';
import { WORKER_PROGRAMS } from './harness';
import { useFakeDrover } from './fake-drover';

describeWith(...WORKER_PROGRAMS)('the default onstart', () => {
  const fixture = useFakeDrover();

  it('fetches worker.sh through a reset, an error and a page of HTML', async () => {
    const { drover, machine } = fixture;
    const script = Buffer.from('# A Drover worker\necho started\n');
    const replies = [[0], [404], [200, '<html>'], [200, script]];
    drover.intercept = () => replies.shift() as never;
    machine.write('bin/sleep', '#!/bin/sh\n');

    const onstart = DEFAULT_SETTINGS.onstart.replaceAll('/root/', `${machine.path('')}/`);
    const PATH = [machine.path('bin'), process.env.PATH].join(delimiter);
    const env = { PATH, DROVER_WORKER_URL: drover.url };
    await once(spawn('sh', ['-c', `${onstart} wait`], { env, stdio: 'ignore' }), 'close');

    expect(machine.read('worker.out')).toBe('started\n');
  });

  it("replaces an earlier release's default, and nothing else", () => {
    expect(onstartOf(UNRECORDED_SETTINGS)).toBe(DEFAULT_SETTINGS.onstart);
    expect(onstartOf({ ...DEFAULT_SETTINGS, onstart: 'mine' })).toBe('mine');
  });
});
