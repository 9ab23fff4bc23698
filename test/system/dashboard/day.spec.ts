import { DEMO_SETTINGS, startMarket, startWorkers } from '@drover/simulator';
import assert from 'node:assert';
import { freshEnv, startDrover } from '../../support/drover';
import { eventually } from '../../support/eventually';
import { describeWith } from '../../support/programs';
import {
  button,
  confirm,
  launchChromium,
  newTab,
  press,
  region,
  row,
  signIn,
  viewsWith,
  visit,
} from './browser';
import { clientsFor } from './workers';

const SPEEDUP = 240;
const HEALTHY = {
  pull_ms: 120_000,
  params_ms: 120_000,
  bench_ms: 120_000,
  proofs_hr: 260,
  fault: null,
};

// The demo's market and workers, but faster, and with nothing left to chance: the queue never runs
// dry, no offer leaves, and the deadlines are the real ones. Each step goes on from the last.
describeWith('nats-server', 'chromium')("an operator's day on the demo's market", () => {
  let market, workers, drover, browser, page, faults, operator, approved;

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
    await press(button(page, 'Edit the budget'));
    await page.getByLabel('Hourly budget').fill(dph);
    await confirm(page, 'Save');
  }

  beforeAll(async () => {
    // In the demo's opening, the first rental is too slow, the second dies and the third lasts.
    market = await startMarket({ speedup: SPEEDUP });
    market.model.scriptRentals(...Array(20).fill(HEALTHY));
    workers = startWorkers(market);

    const env = await freshEnv({ VAST_URL: market.url, VAST_API_KEY: market.key });
    [drover, browser] = await Promise.all([startDrover(env), launchChromium()]);
    ({ operator } = clientsFor(env));
    await operator.pushDemand({ pending: 5000 });
    await operator.configure({
      ...{
        image: DEMO_SETTINGS.image,
        offer_filter: DEMO_SETTINGS.offer_filter,
        min_rate: DEMO_SETTINGS.min_rate,
        worker_mode: 'custom',
        mode: 'auto',
        max_dph: 80,
        max_instances: 3,
        max_launches_per_15m: 60,
      },
      ...{
        target_proofs_hr: 3200,
        min_proofs_hr: 3200,
        demand_stale_s: 3600,
        monitor_interval_s: 2,
      },
    });
    ({ page, faults } = await newTab(browser, env.DROVER_URL));
    await signIn(page, env.DROVER_ADMIN_TOKEN);
    await eventually(() => assert(market.model.rentals.length >= 3, 'The opening is not rented.'));
  });

  afterAll(async () => {
    await Promise.all([browser?.close(), workers?.stop(), drover?.stop()]);
    await market?.close();
  });

  it('sets a budget', async () => {
    await page.getByRole('radio', { name: 'Approve' }).press('Space');
    await confirm(page, 'Switch');
    await setBudget('100');

    await region(page, 'Spend').getByText('of $100.00/h').waitFor();
    expect(await operator.config()).toMatchObject({ max_dph: 100, mode: 'approve' });
  });

  it('approves a launch', async () => {
    await press(button(page, 'Edit the target'));
    // Beyond the whole market, so that the other proposals cannot make this one needless.
    await page.getByLabel('Target', { exact: true }).fill('36000');
    await page.getByLabel('Floor').fill('36000');
    await confirm(page, 'Save');
    await operator.configure({ max_instances: 30 });

    const answer = page.waitForResponse(/\/approve$/);
    const launches = region(page, 'Needs you')
      .getByRole('listitem')
      .filter({ hasText: /^Launch/ });
    await press(button(launches.first(), 'Approve'));
    await confirm(page, 'Launch');
    const { status, uuid } = await (await answer).json();
    expect(status).toBe('done');
    approved = uuid;
  });

  it('can write to the agent, however much waits for approval', async () => {
    await visit(page, 'Agent');
    await region(page, 'Approvals').getByText('more approval').waitFor();
    await region(page, 'Thread').getByRole('log').waitFor();
    await eventually(async () => {
      const { y, height } = await page.getByLabel('Message to the agent').boundingBox();
      expect(y + height).toBeLessThan(page.viewportSize().height);
    });
  });

  it('watches it boot', async () => {
    await visit(page, 'Fleet');
    await press(page.getByRole('table').locator(`a[href$="${approved}"]`));

    const story = region(page, 'Story').getByRole('listitem');
    await story.getByText('Rented on vast.ai').waitFor();
    await story.getByText('Registered as runner').waitFor();
    await story.getByText('Began to work').waitFor();
    expect(await story.first().innerText()).toMatch(/chose .+ at \$/);
    await page.getByRole('log').locator('time').first().waitFor();
  });

  it('launches an offer with a ceiling on the price of a proof', async () => {
    await visit(page, 'Offers');
    const free = page.getByRole('row').filter({ hasNotText: /Skipped|In use/ });
    await press(free.getByRole('button', { name: /^Launch / }).first());
    await page.getByLabel('Maximum dollars per proof').fill('0.02');
    await confirm(page, 'Launch');

    const { events } = await operator.events({ tail: 1000 });
    const { data } = events.findLast(
      ({ data }) => data.to === 'launching' && data.actor === 'operator' && data.run_id === null,
    );
    expect(data.min_rate).toBeCloseTo(data.dph / 0.02, 0);
  });

  it('bids for an offer, sees it outbid, and raises the bid', async () => {
    await operator.configure({ mode: 'observe', max_dph: 50, max_instances: 50 });
    const { offers } = await operator.offers();
    const { machine_id, min_bid } = offers.find(
      (one) => one.live.length === 0 && !one.cooling_until && one.min_bid < 0.7 * one.dph_base,
    );
    await press(
      page.getByRole('button', { name: new RegExp(`^Launch .* machine ${machine_id}$`) }),
    );
    await page.getByRole('radio', { name: 'Bid' }).check();
    await page.getByLabel('Bid for').fill('0.01');
    await press(button(page.getByRole('dialog'), 'Launch'));
    await page.getByRole('dialog').getByText('under the floor').waitFor();
    const bid = Math.ceil(105 * min_bid) / 100;
    await page.getByLabel('Bid for').fill(String(bid));
    await confirm(page, 'Launch');
    const { uuid, label } = await instance((one) => one.bid === bid && one.state === 'running');

    const machine = [...market.model.machines].find((one) => one.machine_id === machine_id);
    market.model.addRival(Date.now(), machine, bid + 0.01);
    await visit(page, 'Fleet');
    await row(page, label).getByText('Outbid').waitFor();
    expect((await operator.instance({ uuid })).outbid_spells).toMatchObject([{ to: null }]);
    await press(row(page, label).getByRole('link'));
    await press(button(page, 'Change bid'));
    await page.getByLabel('Bid for the GPUs').fill(String(bid + 0.05));
    await confirm(page, 'Change bid');
    await region(page, 'Story').getByText('Got its GPUs back').waitFor();
    expect(await operator.instance({ uuid })).toMatchObject({
      bid: bid + 0.05,
      outbid: false,
    });
  });

  it('is told that the objective is out of reach, and offered the floor that meets it', async () => {
    await visit(page, 'Overview');
    await operator.configure({ wait_slo_s: 1, min_proofs_hr: 0 });
    await page.getByText('shorter than a boot').waitFor();
    await press(button(page, 'Review the floor'));
    await confirm(page, 'Save');

    await page.getByText('shorter than a boot').waitFor({ state: 'detached' });
    expect((await operator.config()).min_proofs_hr).toBeGreaterThan(1000);
  });

  it("reads a dead worker's diagnosis", async () => {
    const dead = await instance(({ kill_cause }) => kill_cause === 'unhealthy');
    await visit(page, 'Fleet');
    await page.getByRole('searchbox').fill('unhealthy');
    await press(row(page, dead.label).getByRole('link'));

    await region(page, 'Diagnosis')
      .getByText('memory watchdog killed the prover.')
      .first()
      .waitFor();
    await region(page, 'Story').getByText('killed it: unhealthy').waitFor();
    expect(await region(page, 'Diagnosis').innerText()).toContain('status 137');
  });

  it('adds a note', async () => {
    await press(page.getByRole('button', { name: 'Add a note on machine' }));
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
    const { label, machine_id } = await instance(({ uuid }) => uuid === approved);
    await page.goto(`/#/instances/${approved}`);
    await press(button(page, `Ban machine ${machine_id}`));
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
    const alert = region(page, 'Alerts').getByRole('listitem').filter({ hasText: 'Over budget' });
    await press(button(alert, 'Acknowledge'));

    await alert.getByText('Acknowledged').waitFor();
    const { alerts } = await operator.alerts();
    expect(alerts.find(({ message }) => message.startsWith('Over budget')).acked).toBe(true);
  });

  it('reads the costs of a month, and of days on which nothing was spent', async () => {
    await page.goto('/#/costs');
    await page.getByRole('radio', { name: 'Month', exact: true }).check();
    await page.getByRole('radio', { name: 'By month' }).check();
    const month = await page.getByRole('combobox', { name: 'Month (UTC)' }).inputValue();
    expect(await page.getByRole('row', { name: month }).innerText()).toMatch(/\$\d+\.\d\d/);

    await page.getByRole('radio', { name: 'Dates' }).check();
    await page.getByLabel('First day (UTC)').fill('2001-01-01');
    await page.getByLabel('Last day (UTC)').fill('2001-01-31');
    await page.getByText('Nothing was spent').waitFor();
  });

  it('finds every view drawn, and no wider than a phone', async () => {
    await page.setViewportSize({ width: 360, height: 740 });
    const looks = () => ({
      width: document.documentElement.scrollWidth,
      loading: document.querySelectorAll('.loading').length,
      broken: /could not be (loaded|drawn)/.test(document.body.textContent),
    });
    for (const [view, landmark] of Object.entries(viewsWith(approved))) {
      await page.goto(`/#/${view}`);
      await region(page, landmark).waitFor();
      await eventually(async () =>
        expect([view, await page.evaluate(looks)]).toEqual([
          view,
          { width: 360, loading: 0, broken: false },
        ]),
      );
    }
    expect(faults).toEqual([]);
  });
});
