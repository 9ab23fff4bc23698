import { once } from 'node:events';
import { realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tempDir } from '../../support/temp';
import { freshProject, lockfile } from './project';

describe('npm run setup', () => {
  it('repeats only the steps whose inputs changed', async () => {
    const project = freshProject();
    const calls = async () => (await project.run('setup')).calls;
    expect(await calls()).toEqual(['npm ci', 'nest build']);

    project.write('libs/a.spec.ts', 'a spec is not built');
    expect(await calls()).toEqual([]);

    project.write('libs/a.ts', 'changed');
    expect(await calls()).toEqual(['nest build']);

    project.write('package-lock.json', lockfile('2.0.0'));
    expect(await calls()).toEqual(['npm ci', 'nest build']);
  });

  it('builds the dashboard too, into a clean dist', async () => {
    const project = freshProject();
    project.write('dist/deleted.js');
    project.write('apps/dashboard/build.js', "require('fs').writeFileSync('dist/page.html', '')");
    await project.run('setup');
    expect([project.has('dist/page.html'), project.has('dist/deleted.js')]).toEqual([true, false]);
  });

  it('shows why a build failed, and does not take it for done', async () => {
    const project = freshProject();
    project.write('libs/a.ts', 'broken');
    const failure = { code: 1, stderr: expect.stringContaining('libs/a.ts:broken') };
    expect(await project.run('setup')).toMatchObject(failure);
    expect(await project.run('setup')).toMatchObject(failure);
  });

  it('says when sqlite3 compiles, and what that needs if it fails', async () => {
    const project = freshProject();
    project.write('npm-says', 'gyp info it worked if it ends with ok');
    project.write('npm-fails');
    const { code, stderr } = await project.run('setup');
    expect(code).toBe(1);
    expect(stderr).toMatch(/sqlite3 .* is compiling[^]*needs python3, make and a C\+\+ compiler/);
  });

  it('compiles sqlite3 where it can, since no digest covers its download', async () => {
    const project = freshProject();
    for (const tool of ['python3', 'make', 'c++']) project.write(`tools/${tool}`, '#!/bin/sh');
    expect((await project.run('setup')).calls).toContain('npm ci, compiling sqlite3');
  });

  it('leaves a linked node_modules alone', async () => {
    const project = freshProject();
    symlinkSync(tempDir(), project.path('node_modules'));
    expect((await project.run('setup')).calls).not.toContain('npm ci');
  });
});

describe('npm start', () => {
  it('runs the demo, with set-up on stderr only', async () => {
    const { code, stdout, stderr } = await freshProject().run('start');
    expect(code).toBe(0);
    expect(JSON.parse(stdout).args).toEqual(['demo']);
    expect(stderr).toMatch(/Installing dependencies[^]*Building/);
  });

  it("runs any command in the user's folder, without a nats-server if it uses none", async () => {
    const [project, cwd, args] = [freshProject(), realpathSync(tempDir()), ['backtest', 'a b.csv']];
    await project.run('setup');
    rmSync(project.path('tools/nats-server'));
    const { stdout, stderr } = await project.run('start', args, {
      INIT_CWD: cwd,
      DROVER_NATS_RELEASES_URL: 'not a URL',
    });
    expect([JSON.parse(stdout), stderr]).toEqual([{ args, cwd }, '']);
  });

  it('passes signals in and the exit code out', async () => {
    const { child, result } = freshProject().launch('start', ['up']);
    await once(child.stdout, 'data');
    child.kill('SIGTERM');
    expect((await result).code).toBe(7);
  });
});

describe('npm test', () => {
  it('sets up, and passes its arguments to jest', async () => {
    expect(await freshProject().run('test', ['-i', 'libs'])).toMatchObject({
      calls: ['npm ci', 'nest build'],
      stdout: 'jest -i libs\n',
    });
  });
});
