import { Market, serveMarket } from '@drover/simulator';
import assert from 'node:assert';
import { freshEnv, startDrover } from '../../support/drover';
import { eventually } from '../../support/eventually';
import { describeWith } from '../../support/programs';
import { button, confirm, launchChromium, newTab, press, region, signIn, visit } from './browser';
import { clientsFor } from './workers';

// No worker ever boots here, so each rental stays as the marketplace left it.
describeWith('nats-server', 'chromium')('what the dashboard says came of a command', () => {
  const market = new Market({ machines: Array(12).fill({}) });
  let vast, env, drover, browser, page, faults, operator;

  const dialog = () => page.getByRole('dialog');
  const toast = (tone, text) =>
    region(page, 'Outcomes').locator(`[data-tone=${tone}]`).filter({ hasText: text });
  const creates = () => market.account.callsTo('create').length;

  async function openLaunch(machine: number) {
    await visit(page, 'Offers');
    await press(button(page, `Launch 1× RTX 4090 on machine ${machine}`));
  }

  beforeAll(async () => {
    vast = await serveMarket(market);
    env = await freshEnv({ VAST_URL: vast.url, VAST_API_KEY: vast.key });
    [drover, browser] = await Promise.all([startDrover(env), launchChromium()]);
    ({ operator } = clientsFor(env));
    await operator.configure({
      image: 'example/worker:1',
      worker_mode: 'custom',
      max_dph: 20,
      max_instances: 20,
      max_launches_per_15m: 60,
      monitor_interval_s: 1,
      agent_debounce_s: 1,
    });
    ({ page, faults } = await newTab(browser, env.DROVER_URL));
  });

  beforeEach(() => signIn(page, env.DROVER_ADMIN_TOKEN));

  afterEach(async () => {
    market.faults.liftAll();
    await page.goto('/logo.svg');
    await page.unrouteAll({ behavior: 'ignoreErrors' });
    if (faults.length > 0) throw new Error(faults.splice(0).join('\n'));
  });

  afterAll(async () => {
    await Promise.all([browser?.close(), drover?.stop()]);
    await vast?.close();
  });

  it('says why a create was refused, and tries again when asked to', async () => {
    market.faults.next('create', 'invalid_args');
    await openLaunch(101);
    await press(button(dialog(), 'Launch'));
    await dialog().getByText('vast.ai refused the order').waitFor();

    await confirm(page, 'Launch');
    await toast('good', 'Rented 1× RTX 4090 on machine 101 as C.7001.').waitFor();
    expect(creates()).toBe(2);
  });

  it('does not launch twice when its own answer was lost', async () => {
    const before = creates();
    await page.route('**/api/deploy', (route) => route.fetch().then(() => route.abort()), {
      times: 1,
    });
    await openLaunch(102);
    await press(button(dialog(), 'Launch'));
    await dialog().getByText('may or may not have been done').waitFor();

    await confirm(page, 'Launch');
    await toast('good', 'on machine 102').waitFor();
    expect(creates()).toBe(before + 1);
  });

  it('says that an offer has become dearer, and rents nothing', async () => {
    const before = creates();
    await openLaunch(103);
    [...market.machines].find(({ machine_id }) => machine_id === 103).dph_base = 0.7;
    await press(button(dialog(), 'Launch'));

    expect(await dialog().getByRole('alert').innerText()).toMatch(
      /over the \$0\.5 that was agreed/,
    );
    expect(creates()).toBe(before);
  });

  it('says that a launch failed, if its host raised the price at the last moment', async () => {
    market.scriptRentals({ dph_base: 0.9 });
    const lift = market.faults.always('list', 'bad_gateway');
    await openLaunch(106);
    await confirm(page, 'Launch');
    await toast('good', 'on machine 106').waitFor();

    lift();
    expect(await toast('bad', 'on machine 106').innerText()).toContain('$0.50 was agreed');
  });

  it('says that a bid was asked for, and then that vast.ai refused it', async () => {
    const { uuid } = await operator.deploy({ offer_id: 1004, bid: 0.3 });
    await eventually(async () =>
      expect((await operator.instance({ uuid })).listing).not.toBeNull(),
    );
    const lift = market.faults.always('change_bid', 'bad_gateway');
    await page.goto(`/#/instances/${uuid}`);
    await press(button(page, 'Change bid'));
    await page.getByLabel('Bid for the GPUs').fill('0.35');
    await confirm(page, 'Change bid');
    await toast('info', 'Asked vast.ai to change the bid to $0.35/h.').waitFor();

    market.faults.always('change_bid', 'invalid_price');
    lift();
    expect(await toast('bad', 'The bid was not changed').innerText()).toContain('Invalid price');
  });

  it('warns of a daily cap that binds before the hourly one', async () => {
    await operator.configure({ max_daily_usd: 0.01 });
    await page.getByRole('radio', { name: 'Auto' }).press('Space');
    await dialog().getByText('the daily budget of $0.01 allows').waitFor();
    expect(await dialog().innerText()).not.toContain('up to $20.00/h');
    await confirm(page, 'Cancel');

    await openLaunch(105);
    await dialog().getByText('over the $0.00/h that the daily budget of $0.01 leaves').waitFor();
    expect(await dialog().innerText()).toMatch(/Left today\s+\$0\.0\d of \$0\.01/);
    await operator.configure({ max_daily_usd: null });
  });

  it('keeps the offers when a search fails, and calls them old until one succeeds', async () => {
    await visit(page, 'Offers');
    await press(button(page, 'Search'));
    await region(page, 'Offers').getByText('Machine 105').waitFor();
    // The provisioner would answer from its last search for a minute.
    const error = 'Searches pause until 2031-01-02T03:04:05.000Z.';
    await page.route('**/api/offers*', (route) => route.fulfill({ status: 503, json: { error } }));
    await press(button(page, 'Search'));

    const old = page.getByText('This is out of date. Searches pause until Jan 2, 08:34:05.');
    await old.waitFor();
    expect(await region(page, 'Offers').innerText()).toContain('Machine 105');
    await page.unrouteAll();
    await old.waitFor({ state: 'detached' });
  });

  it('calls a kill done only when nothing bills, however often it is asked for', async () => {
    const lift = market.faults.always('destroy', 'ignored_destroy');
    await visit(page, 'Settings');
    for (const said of ['Killed 3 instances.', 'Nothing was left to kill.']) {
      await press(button(page, 'Kill everything'));
      await page.getByLabel('to confirm').fill('kill all');
      await confirm(page, 'Kill everything');
      await toast('info', `${said} vast.ai has yet to destroy 3 rentals`).waitFor();
    }
    expect(await toast('good', '').count()).toBe(0);

    lift();
    await toast('good', 'Billing has ended.').waitFor();
    expect(market.live(Date.now())).toEqual([]);
  });

  describe('of an approval', () => {
    const actions = async (status) => (await operator.actions({ status })).actions;

    beforeAll(async () => {
      await operator.pushDemand({ pending: 5000 });
      await operator.configure({
        mode: 'approve',
        target_proofs_hr: 5000,
        min_proofs_hr: 5000,
        demand_stale_s: 3600,
      });
      await eventually(async () => assert((await actions('pending')).length > 2, 'Too few wait.'));
    });

    afterAll(() => operator.configure({ mode: 'observe' }));

    beforeEach(() => visit(page, 'Agent', 'Actions'));

    it('rejects one action for a double click', async () => {
      const rejects = [];
      await page.route('**/reject', (route) => (rejects.push(route), route.continue()));
      await button(page, 'Reject').first().click();
      await region(page, 'Actions').getByText('Rejected').waitFor();
      // The second click, once the next row has moved under the pointer.
      await button(page, 'Reject').first().dispatchEvent('click', { detail: 2 });

      await visit(page, 'Fleet');
      await region(page, 'Instances').waitFor();
      expect(rejects).toHaveLength(1);
    });

    it('calls a launch that got a 502 asked, and then failed', async () => {
      market.faults.next('create', 'bad_gateway');
      await press(button(page, 'Approve').first());
      await confirm(page, 'Launch');
      await toast('info', 'It has not said yet what it rented').waitFor();
      await region(page, 'Actions').getByText('Under way').waitFor();
      expect(await region(page, 'Actions').getByText('Done', { exact: true }).count()).toBe(0);

      await operator.configure({ register_timeout_s: 1 });
      await toast('bad', 'failed: vast.ai never confirmed a rental.').waitFor();
      await region(page, 'Actions').getByText('Failed', { exact: true }).waitFor();
    });
  });

  it('gives up on a server that is paused, and stops saying so once it is back', async () => {
    const { page: tab } = await newTab(browser, env.DROVER_URL);
    await tab.clock.install();
    await signIn(tab, env.DROVER_ADMIN_TOKEN);
    await press(button(tab, 'Edit the budget'));
    await tab.getByLabel('Hourly budget').fill('19');
    const unanswered = region(tab, 'Outcomes').getByText('Drover did not answer');

    drover.child.kill('SIGSTOP');
    try {
      await press(button(tab.getByRole('dialog'), 'Save'));
      await confirm(tab, 'Close');
      await tab.clock.fastForward(20_000);
      expect(await unanswered.innerText()).toContain('may or may not have been done');
    } finally {
      drover.child.kill('SIGCONT');
    }
    await unanswered.waitFor({ state: 'detached' });
    await tab.context().close();
  });
});
