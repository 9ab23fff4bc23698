import { readFileSync } from 'node:fs';
import { jobWorker } from '../dispatch/job-worker';
import { freshEnv, startDrover } from '../../support/drover';
import { eventually } from '../../support/eventually';
import { grpcClient, porep } from '../../support/grpc';
import { describeWith } from '../../support/programs';
import {
  button,
  confirm,
  connection,
  launchChromium,
  newTab,
  press,
  region,
  row,
  signIn,
  TIME_ZONE,
  visit,
} from './browser';
import { startTcpProxy } from '../../support/tcp-proxy';
import { clientsFor } from './workers';

const HOSTILE = '<img src=x onerror="alert(1)"><b>bold</b>';

describeWith('nats-server', 'chromium')('the dashboard', () => {
  let env, drover, browser, proxy, page, faults, operator, worker, startWorker;

  const pushLog = (uuid, source, text) =>
    worker.pushLogs({ 'x-instance-uuid': uuid, 'x-log-source': source, text });

  beforeAll(async () => {
    env = await freshEnv();
    [drover, browser] = await Promise.all([startDrover(env), launchChromium()]);
    proxy = await startTcpProxy([Number(new URL(env.DROVER_URL).port)]);
    ({ operator, worker, startWorker } = clientsFor(env));
    ({ page, faults } = await newTab(browser, proxy.url));
  });

  afterEach(async () => {
    proxy.restore();
    // Each test loads the page anew, signed out. A new profile would take far longer.
    await page.goto('/logo.svg');
    await page.evaluate(() => localStorage.clear());
    await page.unrouteAll({ behavior: 'ignoreErrors' });
    if (faults.length > 0) throw new Error(faults.splice(0).join('\n'));
  });

  afterAll(() => Promise.all([browser?.close(), proxy?.stop(), drover?.stop()]));

  describe('signing in', () => {
    it('takes the token out of the address, sets no cookie, and lasts until sign-out', async () => {
      await signIn(page, env.DROVER_ADMIN_TOKEN);
      expect(page.url()).toBe(`${proxy.url}/#/`);
      expect(await page.context().cookies()).toEqual([]);

      await page.reload();
      await press(button(page, 'Theme: system'));
      await press(button(page, 'Sign out'));
      await page.getByLabel('Token').waitFor();
      await page.reload();
      await page.getByLabel('Token').waitFor();
      expect(await page.locator('html').getAttribute('data-theme')).toBe('light');
    });

    it('refuses a wrong token, and takes a pasted link', async () => {
      await page.goto('/#/costs');
      await page.getByLabel('Token').fill('wrong');
      await page.keyboard.press('Enter');
      expect(await page.getByRole('alert').innerText()).toBe('Drover does not know this token.');

      await page.getByLabel('Token').fill(`${env.DROVER_URL}/#token=${env.DROVER_ADMIN_TOKEN}`);
      await page.keyboard.press('Enter');
      await page.getByRole('heading', { name: 'Costs' }).waitFor();
    });

    it('gives a viewer nothing to change', async () => {
      await startWorker('watched');
      await signIn(page, env.DROVER_VIEWER_TOKEN);
      await page.getByText('Read-only').waitFor();
      expect(await page.getByRole('radio', { name: 'Auto' }).isDisabled()).toBe(true);

      await visit(page, 'Fleet');
      await row(page, 'watched').waitFor();
      expect(await page.getByRole('checkbox').count()).toBe(0);
      await press(row(page, 'watched').getByRole('link'));
      await region(page, 'Story').waitFor();
      expect(await page.getByRole('button', { name: /Kill|Drain|Hold|Diagnose/ }).count()).toBe(0);
    });
  });

  describe('for an admin', () => {
    beforeEach(() => signIn(page, env.DROVER_ADMIN_TOKEN));

    it('lists what a new install still needs, and ticks it off', async () => {
      await press(button(region(page, 'Still to set up'), 'Set the image'));
      await page.getByLabel('Image', { exact: true }).fill('example/worker:1');
      await confirm(page, 'Save');

      await button(page, 'Set the image').waitFor({ state: 'detached' });
      expect(await region(page, 'Still to set up').innerText()).toContain('VAST_API_KEY');
    });

    it("shows the day's tokens, and changes their limit", async () => {
      await visit(page, 'Agent');
      const tokens = region(page, 'Model tokens today');
      await tokens.getByText('0 of 2,000,000').waitFor();
      await tokens.getByText('No model has used any').waitFor();

      await press(button(tokens, 'Edit the token limit'));
      await page.getByLabel('Daily tokens').fill('');
      await confirm(page, 'Save');
      await tokens.getByText('0 with no limit').waitFor();
      expect(await tokens.getByRole('meter').count()).toBe(0);
    });

    it('makes a token that shows once, and signs its holder out when it is revoked', async () => {
      await visit(page, 'Settings', 'Tokens');
      await press(button(page, 'New token'));
      await page.getByLabel('Name', { exact: true }).fill('night-shift');
      await page.getByLabel('Role').selectOption('operator');
      await confirm(page, 'Make the token');
      const { page: theirs } = await newTab(browser, proxy.url);
      await signIn(theirs, await page.getByText(/^drover_/).innerText());
      await visit(theirs, 'Settings');
      await button(theirs, 'Kill everything').waitFor();
      expect(await theirs.getByLabel('Hourly budget').isDisabled()).toBe(true);

      await page.reload();
      await press(button(page, 'Revoke night-shift'));
      expect(await page.getByText(/^drover_/).count()).toBe(0);
      await confirm(page, 'Revoke');

      await theirs.getByText('You were signed out').waitFor();
      await theirs.context().close();
    });

    it('names a bad setting, and saves only what was changed', async () => {
      await visit(page, 'Settings');
      await page.getByLabel('Disk').fill('plenty');
      await page.getByText('Enter a number.').waitFor();
      expect(await button(page, 'Save changes').isDisabled()).toBe(true);

      await operator.configure({ min_rate: 41 });
      await page.getByLabel('Disk').fill('300');
      await page.keyboard.press('Enter');
      await button(page, 'Save changes').waitFor({ state: 'detached' });
      expect(await operator.config()).toMatchObject({ disk_gb: 300, min_rate: 41 });
    });

    it('keeps a failure in view, whatever succeeds after it', async () => {
      await visit(page, 'Settings');
      const runbook = page.getByLabel('Your part of the runbook');
      await runbook.fill('lost');
      const refusal = { status: 503, json: { error: 'The controller is away.' } };
      await page.route('**/api/agent/runbook', (route) =>
        route.request().postData()?.includes('lost') ? route.fulfill(refusal) : route.continue(),
      );
      await press(button(page, 'Save changes'));
      await page.getByText('The controller is away.').waitFor();

      for (const text of ['one', 'two', 'three']) {
        await runbook.fill(text);
        await press(button(page, 'Save changes'));
        await button(page, 'Save changes').waitFor({ state: 'detached' });
      }
      expect(await page.getByText('The controller is away.').count()).toBe(1);

      // Once it is saved, the field shows what others write.
      await operator.setRunbook({ text: 'four' });
      await eventually(async () => expect(await runbook.inputValue()).toBe('four'));
    });

    it('keeps labels, logs, statuses, notes and messages as text', async () => {
      const uuid = await startWorker(HOSTILE);
      await pushLog(uuid, 'cuzk', HOSTILE);
      const cuzk = { memory: HOSTILE, pipelines: [{ job_id: HOSTILE }, null], gpu_workers: 7 };
      await worker.heartbeat({ uuid, prover_up: true, cuzk });
      await operator.addNote({ machine_id: 5, note: HOSTILE });
      await operator.say({ text: HOSTILE });

      for (const [view, name] of [
        ['fleet', 'Instances'],
        [`instances/${uuid}`, 'Logs'],
        [`instances/${uuid}`, 'Prover'],
        ['agent/notes', 'Notes on machines'],
        ['agent', 'Thread'],
      ]) {
        await page.goto(`/#/${view}`);
        await region(page, name).getByText(HOSTILE).first().waitFor();
        expect(await page.locator('main img, main b').count()).toBe(0);
      }
    });

    it('shows who has a job and why an attempt failed, as text', async () => {
      await visit(page, 'Jobs');
      await region(page, 'Jobs').getByText('Curio has not called yet').waitFor();
      const url = `http://${env.DROVER_LISTEN}`;
      const [bad, good] = await Promise.all(
        ['bad-gpu', 'good-gpu'].map((label) => jobWorker(url, env.DROVER_JOIN_TOKEN, label)),
      );
      const curio = grpcClient(`unix:${env.DROVER_DATA_DIR}/proofs.sock`);
      const call = curio.prove(porep(1));
      await bad.answer(await bad.take(), { status: 2, error_message: HOSTILE });
      const job = await good.take();

      await row(page, 'good-gpu').getByText('Proving').waitFor();
      expect(await row(page, 'good-gpu').innerText()).toContain(`${HOSTILE}\nError on bad-gpu`);
      await good.answer(job);
      await call.finally(curio.close);
      await row(page, 'good-gpu').getByText('Done').waitFor();
    });

    it('shows a lost connection, and catches up by itself', async () => {
      const uuid = await startWorker('before-the-cut');
      await visit(page, 'Fleet');
      await row(page, 'before-the-cut').getByText('Running').waitFor();

      proxy.cut();
      await page.getByText('Connection lost.').waitFor();
      await operator.kill({ uuid, reason: 'while nobody looked' });
      await startWorker('during-the-cut');
      expect(await row(page, 'before-the-cut').innerText()).toContain('Running');

      proxy.restore();
      await connection(page).getByText('Live').waitFor();
      await row(page, 'before-the-cut').getByText('while nobody looked').waitFor();
      await row(page, 'during-the-cut').getByText('Running').waitFor();
      expect(await page.getByText('Connection lost.').count()).toBe(0);
    });

    it('shows a transition from the stream alone', async () => {
      const { uuid } = await worker.register({ label: 'streamed' });
      await visit(page, 'Fleet');
      await row(page, 'streamed').getByText('Downloading').waitFor();
      await page.route('**/api/fleet*', (route) => route.abort());

      await worker.paramsDone({ uuid });
      await eventually(async () =>
        expect(await row(page, 'streamed').innerText()).toContain('Benchmarking'),
      );
    });

    it('kills only the selected rows that a search shows, by keyboard and after asking', async () => {
      for (const label of ['bulk-a', 'bulk-b', 'spared']) await startWorker(label);
      await visit(page, 'Fleet');
      await row(page, 'spared').getByRole('checkbox').press('Space');
      await page.getByRole('searchbox').fill('bulk');
      await page.getByRole('checkbox', { name: 'Select all' }).press('Space');
      await press(button(page, 'Kill'));
      await page.getByRole('dialog', { name: 'Kill 2 instances?' }).waitFor();
      await page.keyboard.press('Escape');
      await page.locator('dialog').waitFor({ state: 'detached' });

      const states = async () =>
        Object.fromEntries(
          (await operator.fleet()).instances.map(({ label, state }) => [label, state]),
        );
      expect(await states()).toMatchObject({ 'bulk-a': 'running', 'bulk-b': 'running' });

      // Closing gave the focus back to the button.
      await page.keyboard.press('Enter');
      await page.getByLabel('Reason').press('Enter');
      await page.locator('dialog').waitFor({ state: 'detached' });
      expect(await states()).toMatchObject({
        'bulk-a': 'killed',
        'bulk-b': 'killed',
        spared: 'running',
      });

      // A search knows the words that the page shows, as well as those of the API.
      await page.getByRole('searchbox').fill('killed by hand');
      await row(page, 'bulk-a').waitFor();
    });

    it('shows the fleet as it was', async () => {
      const uuid = await startWorker('bygone');
      // The control takes whole seconds.
      const then = Math.ceil(Date.now() / 1000) * 1000;
      await eventually(() => expect(Date.now()).toBeGreaterThan(then));
      await operator.kill({ uuid });
      await visit(page, 'Fleet');
      await page.getByRole('searchbox').fill('bygone');
      await row(page, 'bygone').getByText('Killed', { exact: true }).waitFor();

      await press(button(page, 'Look back'));
      const local = new Date(then).toLocaleString('sv', { timeZone: TIME_ZONE });
      await page
        .getByLabel('The fleet as it was at')
        .fill(local.replace(' ', 'T').replace(/:00$/, ''));
      await row(page, 'bygone').getByText('Running').waitFor();
      expect(await page.getByRole('checkbox').count()).toBe(0);
    });

    it('follows a log without jumping, and searches and downloads it', async () => {
      const uuid = await startWorker('chatty');
      await pushLog(uuid, 'setup', Array.from({ length: 200 }, (_, n) => `line ${n}.`).join('\n'));
      await page.goto(`/#/instances/${uuid}`);
      const log = page.getByRole('log');
      await log.getByText('line 199.').waitFor();

      // The click draws the log again before the browser has told it of the scroll.
      await button(page, 'Times').evaluate((times) => {
        document.querySelector('[role=log]').scrollTo(0, 1000);
        times.click();
      });
      await page.getByRole('button', { name: 'Follow', pressed: false }).waitFor();
      await pushLog(uuid, 'cuzk', 'the newest line');
      await page.getByRole('option', { name: 'cuzk' }).waitFor({ state: 'attached' });
      expect(await log.evaluate((element) => element.scrollTop)).toBe(1000);

      await press(button(page, 'Follow'));
      await log.getByText('the newest line').waitFor();

      await page.getByLabel('Source').selectOption('setup');
      await page.getByLabel('Search the log').fill('LINE 42');
      await log.getByText('line 42.').waitFor();
      expect(await log.locator('.log-source').count()).toBe(1);
      const [file] = await Promise.all([
        page.waitForEvent('download'),
        press(button(page, 'Download')),
      ]);
      expect(readFileSync(await file.path(), 'utf8')).toMatch(
        /^(\S+Z \[setup\] line \d+\.\n){200}\S+Z \[cuzk\] the newest line\n$/,
      );
    });

    it('goes on following the thread as its oldest entries leave', async () => {
      const fill = (entries) =>
        page.route('**/api/agent/thread*', (route) => route.fulfill({ json: { entries } }));
      const time = new Date().toISOString();
      const entries = Array.from({ length: 120 }, (_, seq) => ({
        seq,
        time,
        role: 'agent',
        text: `entry ${seq}.`,
      }));
      await fill(entries.slice(0, 100));
      await visit(page, 'Agent');
      await page.getByText('entry 99.').waitFor();

      await fill(entries.slice(10));
      await page.getByText('entry 119.').waitFor();
      const below = (list) => list.scrollHeight - list.scrollTop - list.clientHeight;
      expect(await page.getByRole('log').evaluate(below)).toBeLessThan(2);
    });
  });
});
