import { Market, serveMarket } from '@drover/simulator';
import { join } from 'node:path';
import { freshEnv, runDrover, startDrover } from '../../support/drover';
import { describeWith } from '../../support/programs';
import { tempDir } from '../../support/temp';
import { button, confirm, launchChromium, newTab, press, region, signIn, visit } from './browser';
import { clientsFor } from './workers';

// Each step goes on from the last.
describeWith('nats-server', 'chromium')("a newcomer's first day with the dashboard", () => {
  const market = new Market({ machines: [{}] });
  let vast, env, drover, browser, page, operator;

  const form = (tab) => tab.getByRole('heading', { name: 'Sign in' });

  beforeAll(async () => {
    vast = await serveMarket(market);
    env = await freshEnv({ VAST_URL: vast.url, VAST_API_KEY: vast.key });
    [drover, browser] = await Promise.all([startDrover(env), launchChromium()]);
    ({ operator } = clientsFor(env));
    ({ page } = await newTab(browser, env.DROVER_URL));
  });

  beforeEach(async () => {
    await page.goto('/logo.svg');
    await signIn(page, env.DROVER_ADMIN_TOKEN);
  });

  afterAll(async () => {
    await Promise.all([browser?.close(), drover?.stop()]);
    await vast?.close();
  });

  it('signs every tab out, and leaves no failure behind for whoever is next', async () => {
    const second = await page.context().newPage();
    await second.goto('/#/settings');
    await second.route('**/api/agent/runbook', (route) =>
      route.request().method() === 'GET' ? route.continue() : route.abort(),
    );
    await second.getByLabel('Your part of the runbook').fill('lost');
    await press(button(second, 'Save changes'));
    await second.getByText('Drover did not answer').waitFor();

    await press(button(page, 'Sign out'));
    await form(second).waitFor();
    await signIn(page, env.DROVER_VIEWER_TOKEN);
    await second.getByText('Read-only').waitFor();
    expect(await region(second, 'Outcomes').innerText()).toBe('');
    await second.close();
  });

  it('stays signed out after a link with a wrong token', async () => {
    await page.goto('/#token=wrong');
    expect(await page.getByRole('alert').innerText()).toBe('Drover does not know this token.');
    await page.reload();
    await form(page).waitFor();
  });

  it('tells the holder of a revoked token so, with no word of headers', async () => {
    await page.goto('/logo.svg');
    await signIn(page, (await operator.createToken({ name: 'guest', role: 'viewer' })).token);
    await operator.revokeToken({ name: 'guest' });
    await form(page).waitFor();
    expect(await page.getByRole('alert').innerText()).toBe(
      'You were signed out: Drover no longer accepts your token.',
    );
  });

  it('does not count a key that vast.ai rejects as set up', async () => {
    const lift = market.faults.always('any', 'bad_key_401');
    await operator.configure({ monitor_interval_s: 1 });
    const step = region(page, 'Still to set up')
      .getByRole('listitem')
      .filter({ hasText: 'API key' });
    await step.getByText('vast.ai rejects the present key.').waitFor();
    expect(await step.getByRole('img').getAttribute('aria-label')).toBe('To do');

    lift();
    await step.getByRole('img', { name: 'Done' }).waitFor();
  });

  it('keeps the last step of the set-up in view, and the proofs that wait for it', async () => {
    await operator.configure({ image: 'example/worker:1', max_dph: 1, target_proofs_hr: 60 });
    await operator.pushDemand({ pending: 150 });
    await region(page, 'Needs you').getByText('150 proofs waiting.').waitFor();
    expect(await page.locator('body').innerText()).not.toMatch(/demo/i);

    await press(button(region(page, 'Still to set up'), 'Switch to approve'));
    await confirm(page, 'Switch');
    await region(page, 'Still to set up').waitFor({ state: 'detached' });
  });

  it('closes a dialog for Back, and leaves no step in the history', async () => {
    await visit(page, 'Settings');
    await press(button(page, 'Kill everything'));
    await page.getByRole('dialog').waitFor();
    await page.goBack();
    await page.locator('dialog').waitFor({ state: 'detached' });
    expect(await page.getByRole('heading', { level: 1 }).innerText()).toBe('Settings');

    await press(button(page, 'Kill everything'));
    await confirm(page, 'Cancel');
    await page.goBack();
    await page.getByRole('heading', { name: 'Overview' }).waitFor();
  });

  it('explains a freeze in local time, and kills and unfreezes with no command line', async () => {
    const file = join(tempDir('backup'), 'fleet.backup');
    await clientsFor(env).startWorker('rig');
    await runDrover(['backup', file], env);
    await drover.stop();
    env = { ...env, DROVER_DATA_DIR: tempDir('data') };
    await runDrover(['restore', file], env);
    drover = await startDrover(env);

    const banner = page.getByRole('alert').filter({ has: button(page, 'Unfreeze') });
    expect(await banner.innerText()).toMatch(/a backup of \w{3} \d+, \d\d:\d\d:\d\d\./);
    await region(page, 'Needs you').getByText('The fleet is frozen').waitFor();
    expect(await page.locator('main').innerText()).not.toMatch(/\dT\d\d:/);

    await visit(page, 'Settings');
    await press(button(page, 'Kill everything'));
    await page.getByLabel('to confirm').fill('kill all');
    await confirm(page, 'Kill everything');
    await page.getByText('Killed 1 instance. Billing has ended.').waitFor();
    await press(button(page, 'Unfreeze'));
    await confirm(page, 'Unfreeze');
    await banner.waitFor({ state: 'detached' });
  });
});
