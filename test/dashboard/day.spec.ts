import { freshEnv, startDrover } from '../support/drover';
import { eventually } from '../support/eventually';
import { describeWith } from '../support/programs';
import { button, confirm, launchChromium, newTab, region, row, signIn, visit } from './browser';
import { clientsFor } from './workers';

// Each step goes on from the last, as the day does.
describeWith('nats-server', 'chromium')("an operator's day on the demo", () => {
  let drover, browser, page, faults, operator, approved;

  const instance = (matches) =>
    eventually(
      async () => {
        const found = (await operator.fleet()).instances.find(matches);
        if (!found) throw new Error(`No instance is such that ${matches}`);
        return found;
      },
      { timeoutMs: 110_000, intervalMs: 250 },
    );

  async function setBudget(dph: string) {
    await visit(page, 'Overview');
    await button(page, 'Edit the budget').click();
    await page.getByLabel('Hourly budget').fill(dph);
    await confirm(page, 'Save');
  }

  beforeAll(async () => {
    const env = await freshEnv();
    [drover, browser] = await Promise.all([startDrover(env, ['demo']), launchChromium()]);
    ({ operator } = clientsFor(env));
    ({ page, faults } = await newTab(browser, env.DROVER_URL));
    await signIn(page, env.DROVER_ADMIN_TOKEN);
    // The demo's second rental is the one that dies.
    await instance((_, index) => index === 1);
  });

  afterAll(() => Promise.all([browser?.close(), drover?.stop()]));

  it('sets a budget', async () => {
    await page.getByRole('radio', { name: 'Approve' }).click();
    await confirm(page, 'Switch');
    await setBudget('25');

    await region(page, 'Spend').getByText('of $25.00/h').waitFor();
    expect(await operator.config()).toMatchObject({ max_dph: 25, mode: 'approve' });
  });

  it('approves a launch', async () => {
    await operator.configure({ max_instances: 30 });
    await button(page, 'Edit the target').click();
    await page.getByLabel('Target', { exact: true }).fill('900');
    await page.getByLabel('Floor').fill('900');
    await confirm(page, 'Save');

    const answer = page.waitForResponse(/\/approve$/);
    const launches = region(page, 'Needs you')
      .getByRole('listitem')
      .filter({ hasText: /^Launch/ });
    await button(launches.first(), 'Approve').click();
    await confirm(page, 'Launch');
    const { status, uuid } = await (await answer).json();
    expect(status).toBe('done');
    approved = uuid;
  });

  it('watches it boot', async () => {
    await visit(page, 'Fleet');
    await page.locator(`a[href$="${approved}"]`).first().click();

    await region(page, 'Story').getByText('Registered as runner').waitFor();
    const story = await region(page, 'Story').innerText();
    expect(story).toMatch(/chose .+ at \$[^]+Rented on vast\.ai[^]+Registered as runner/);
    await page.getByRole('log').locator('time').first().waitFor();
  });

  it('launches an offer with a ceiling on the price of a proof', async () => {
    await visit(page, 'Offers');
    await page
      .getByRole('row')
      .filter({ hasNotText: /Skipped|In use/ })
      .getByRole('button', { name: /^Launch / })
      .first()
      .click();
    await page.getByLabel('Maximum dollars per proof').fill('0.02');
    await confirm(page, 'Launch');

    const { events } = await operator.events({ tail: 1000 });
    const { data } = events.findLast(
      ({ data }) => data.to === 'launching' && data.actor === 'operator' && data.run_id === null,
    );
    expect(data.min_rate).toBeCloseTo(data.dph / 0.02, 0);
  });

  it("reads a dead worker's diagnosis", async () => {
    const dead = await instance(({ kill_cause }) => kill_cause === 'unhealthy');
    await visit(page, 'Fleet');
    await page.getByRole('searchbox').fill('unhealthy');
    await row(page, dead.label).getByRole('link').click();

    await region(page, 'Diagnosis')
      .getByText('memory watchdog killed the prover.')
      .first()
      .waitFor();
    await region(page, 'Story').getByText('killed it: unhealthy').waitFor();
    expect(await region(page, 'Diagnosis').innerText()).toContain('status 137');
  });

  it('adds a note', async () => {
    await page.getByRole('button', { name: 'Add a note on machine' }).click();
    await page.getByLabel('Note', { exact: true }).fill('Asked the host about its watchdog');
    await confirm(page, 'Add note');

    await visit(page, 'Agent', 'Notes');
    await region(page, 'Notes on machines')
      .getByText('Asked the host about its watchdog')
      .waitFor();
    expect((await operator.notes()).notes.map(({ note }) => note)).toContain(
      'Asked the host about its watchdog',
    );
  });

  it('bans a machine, warned of the worker on it', async () => {
    const { uuid, label, machine_id } = await instance(({ state }) => state === 'running');
    await page.goto(`/#/instances/${uuid}`);
    await button(page, `Ban machine ${machine_id}`).click();
    await page.getByRole('dialog').getByText('This destroys 1 live worker').waitFor();
    expect(await page.getByRole('dialog').innerText()).toContain(label);
    await confirm(page, 'Ban');

    await region(page, 'Killed').getByText('banned machine').waitFor();
    await visit(page, 'Offers', 'Bans');
    await page.getByText(`Machine ${machine_id} Banned`).waitFor();
  });

  it('acknowledges an alert', async () => {
    await setBudget('0.01');
    await visit(page, 'Agent', 'Alerts');
    const alert = region(page, 'Alerts').getByRole('listitem').filter({ hasText: 'max_dph' });
    await button(alert, 'Acknowledge').click();

    await alert.getByText('Acknowledged').waitFor();
    const { alerts } = await operator.alerts();
    expect(alerts.find(({ message }) => message.includes('max_dph')).acked).toBe(true);
  });

  it('finds every view drawn, and no wider than a phone', async () => {
    await page.setViewportSize({ width: 360, height: 740 });
    const views = [
      ...['', 'fleet', 'fleet/timeline', 'fleet/unmanaged', `instances/${approved}`],
      ...['offers', 'offers/bans', 'costs', 'settings', 'log'],
      ...['agent', 'agent/runs', 'agent/actions', 'agent/alerts', 'agent/notes', 'agent/machines'],
    ];
    const seen = [];
    for (const view of views) {
      await page.goto(`/#/${view}`);
      await page.waitForFunction(
        () => document.querySelector('h1') && !document.querySelector('.loading'),
      );
      const width = await page.evaluate(() => document.documentElement.scrollWidth);
      seen.push({
        view,
        width,
        broken: await page.getByText(/could not be (loaded|drawn)/).count(),
      });
    }

    expect(seen).toEqual(views.map((view) => ({ view, width: 360, broken: 0 })));
    expect(faults).toEqual([]);
  });
});
