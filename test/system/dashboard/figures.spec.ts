import { notifier } from '@drover/notifier';
import { eventually } from '../../support/eventually';
import { describeWith } from '../../support/programs';
import { button, press, region, row, TIME_ZONE, visit } from './browser';
import { useMarketStack } from './market-stack';

const inField = (at: number) =>
  new Date(at).toLocaleString('sv', { timeZone: TIME_ZONE }).replace(' ', 'T').replace(/:00$/, '');

describeWith('nats-server', 'chromium')("the dashboard's figures", () => {
  const stack = useMarketStack({ machines: [{}, {}], services: [notifier] });
  let page, drover, worker;
  beforeAll(async () => {
    ({ page, drover } = stack);
    [worker] = await drover.bootWorkers(1);
  });

  it("tell the estimate from vast.ai's bill", async () => {
    await page.goto(`/#/instances/${worker.uuid}`);
    const estimate = region(page, 'Estimate');
    await estimate.waitFor();
    const day = new Date().toISOString().slice(0, 10);
    const charges = [{ vast_id: 7001, label: null, usd: 0.42 }];
    await drover.system.send('market.charges', { day, charges });

    await estimate.getByText('$0.42 billed by vast.ai so far').waitFor();
    expect(await page.getByRole('heading', { name: /^(Spent|Bill)$/ }).count()).toBe(0);
  });

  it('leave a boot out of the price at full load, and give each instance one name', async () => {
    const atFullLoad = region(page, 'Cost per proof').getByText('at full load');
    await page.goto('/#/');
    const before = await atFullLoad.innerText();
    expect(before).toMatch(/^\$0\.00\d\d /);

    await drover.launch(1002);
    await region(page, 'Spend').getByText('$1.00/h').waitFor();
    expect(await atFullLoad.innerText()).toBe(before);

    for (const section of ['Fleet', 'Costs', 'Agent']) {
      await visit(page, section);
      await page.getByRole('link', { name: 'C.7002' }).first().waitFor();
    }
  });

  it('give a machine the same memory in Fleet and on its page', async () => {
    await page.goto('/#/fleet');
    await row(page, 'C.7001').getByText('/ 258 GB').waitFor();
    await press(row(page, 'C.7001').getByRole('link'));
    await region(page, 'Hardware').waitFor();
    expect(await region(page, 'Hardware').innerText()).toMatch(/RAM\s+258 GB/);
  });

  it('measure the spend against a daily cap that binds first', async () => {
    const spend = region(page, 'Spend');
    const most = async () => Number(await spend.getByRole('meter').getAttribute('aria-valuemax'));
    await drover.configure({ max_dph: 1e9, max_daily_usd: 50 });
    await page.goto('/#/');
    await spend.getByText('that the day allows').waitFor();
    expect(await most()).toBeLessThan(1e6);

    // Whether a real cap runs out before midnight depends on the time of day.
    const json = await drover.system.admin.overview();
    const runs_out = { cap: 'max_daily_usd', at: '2030-01-31T12:00:00.000Z' };
    Object.assign(json.budget, { tightest: 'max_dph', runs_out });
    await page.route('**/api/overview*', (route) => route.fulfill({ json }));
    await spend.getByText("until the day's budget runs out, Jan 31, 17:30").waitFor();
    expect(await most()).toBe(50);
  });

  it('count from the time that is looked back to, which must have passed', async () => {
    const { created_at } = await drover.system.admin.instance({ uuid: worker.uuid });
    const then = Math.round(Date.parse(created_at) / 1000 + 2) * 1000;
    await eventually(() => expect(Date.now()).toBeGreaterThan(then));
    await page.goto('/#/fleet');
    await press(button(page, 'Look back'));
    const time = page.getByLabel('The fleet as it was at');
    await time.fill(inField(then));
    await row(page, 'C.7001').getByText('2s earlier').waitFor();

    await time.fill(inField(then + 86_400_000));
    await page.getByText('Choose a time that has passed.').waitFor();

    await page.getByRole('searchbox').fill('7001');
    await press(row(page, 'C.7001').getByRole('link'));
    await region(page, 'Story').waitFor();
    await page.goBack();
    expect(await time.inputValue()).toBe(inField(then));
    expect(await page.getByRole('searchbox').inputValue()).toBe('7001');
  });

  it('keep what is looked at through tabs and a reload, and not into another section', async () => {
    await page.goto('/#/fleet?show=nonsense&at=2999-01-01');
    await button(page, 'Look back').waitFor();
    await page.getByRole('radio', { name: 'Working' }).check();
    await page.getByRole('searchbox').fill('a&b ?#%');
    await press(page.getByRole('link', { name: 'Timeline' }));
    await page.reload();
    expect(await page.getByRole('searchbox').inputValue()).toBe('a&b ?#%');
    expect(await page.getByRole('radio', { name: 'Working' }).isChecked()).toBe(true);

    await visit(page, 'Costs');
    await page.getByRole('radio', { name: '7d' }).check();
    await page.getByRole('radio', { name: 'By day' }).check();
    expect(new URL(page.url()).hash).toBe('#/costs?period=7&by=day');
    await page.reload();
    await page.getByRole('table', { name: 'Costs by day' }).waitFor();
  });
});
