import axe from 'axe-core';
import { freshEnv, startDrover } from '../../support/drover';
import { eventually } from '../../support/eventually';
import { describeWith } from '../../support/programs';
import { button, launchChromium, newTab, press, region, signIn, viewsWith } from './browser';
import { clientsFor } from './workers';

const PHONE = { width: 320, height: 640 };
const DESKTOP = { width: 1440, height: 900 };

describeWith('nats-server', 'chromium')("the demo's dashboard, for everyone", () => {
  let env, drover, browser, page, operator, held;

  async function open(view: string) {
    await page.goto(`/#/${view}`);
    await region(page, viewsWith(held)[view]).waitFor();
    await eventually(async () => expect(await page.locator('.loading').count()).toBe(0));
  }

  /** The theme changes only colours, so the second needs only that rule. */
  async function violations(where: string): Promise<string[]> {
    const found = [];
    for (const [colorScheme, runOnly] of [['light'], ['dark', 'color-contrast']]) {
      await page.emulateMedia({ colorScheme });
      const options = JSON.stringify({ runOnly, resultTypes: ['violations'] });
      for (const { id, impact, nodes } of await page.evaluate(
        `axe.run(${options}).then((results) => results.violations)`,
      )) {
        if (impact !== 'serious' && impact !== 'critical') continue;
        found.push(`${where}, ${colorScheme}: ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
      }
    }
    return found;
  }

  beforeAll(async () => {
    env = await freshEnv();
    [drover, browser] = await Promise.all([startDrover(env, ['demo']), launchChromium()]);
    ({ operator } = clientsFor(env));
    ({ page } = await newTab(browser, env.DROVER_URL));
    await page.addInitScript(axe.source);
    await signIn(page, env.DROVER_ADMIN_TOKEN);
    await operator.createToken({ name: 'night-shift', role: 'operator' });
    held = await clientsFor(env).startWorker('on-hold');
    await operator.hold({ uuid: held });
  });

  afterAll(() => Promise.all([browser?.close(), drover?.stop()]));

  it('says that it is a demo', async () => {
    await page.getByText('This is a demo.').waitFor();
    expect(await page.getByRole('banner').innerText()).toContain('Demo');
  });

  it('lets a keyboard alone add a note, from the first page to the outcome', async () => {
    async function tabTo(target, key = 'Tab') {
      await target.waitFor();
      for (let presses = 0; presses < 60; presses++) {
        if (await target.evaluate((element) => element === document.activeElement)) return;
        await page.keyboard.press(key);
      }
      throw new Error(`${key} does not reach ${target}`);
    }
    const link = (menu, name) =>
      page.getByRole('navigation', { name: menu }).getByRole('link', { name });

    await tabTo(link('Sections', 'Agent'), 'Shift+Tab');
    await page.keyboard.press('Enter');
    await tabTo(link('Agent', 'Notes'));
    await page.keyboard.press('Enter');
    await tabTo(button(page, 'Add a note'));
    await page.keyboard.press('Enter');
    await page.getByRole('dialog').waitFor();
    await page.keyboard.type('105');
    await page.keyboard.press('Tab');
    await page.keyboard.type('Its fans are loud');
    await tabTo(button(page, 'Add note'));
    await page.keyboard.press('Enter');

    await region(page, 'Outcomes').getByText('Note added.').waitFor();
    expect((await operator.notes()).notes).toContainEqual(
      expect.objectContaining({ machine_id: 105, note: 'Its fans are loud' }),
    );
    expect(await page.locator(':focus').innerText()).toBe('Add a note');
  });

  it('has no serious violation of axe on any view, in either theme', async () => {
    const found = [];
    for (const view of Object.keys(viewsWith(held))) {
      await open(view);
      found.push(...(await violations(`/${view}`)));
    }
    expect(found).toEqual([]);
  }, 300_000);

  it("shows each offer's floor at every width", async () => {
    await open('offers');
    const first = page.getByRole('row').nth(1);
    await page.setViewportSize({ ...DESKTOP, width: 1024 });
    expect(await first.innerText()).toMatch(/\$[\d.]+\s+\d+% of price/);
    await page.setViewportSize(PHONE);
    expect(await first.innerText()).toMatch(/bid \$[\d.]+/);
  });

  it('shows a hold on a phone', async () => {
    await page.setViewportSize(PHONE);
    await open('fleet');
    await page.getByRole('searchbox').fill('on-hold');
    expect(await page.getByRole('row', { name: 'on-hold' }).innerText()).toContain('Held for');
  });

  it('can be read and tapped on a small phone', async () => {
    await page.setViewportSize(PHONE);
    const faults = () => {
      const all = (selector) => [...document.querySelectorAll(selector)];
      const isSmall = ({ offsetWidth, offsetHeight }) =>
        offsetHeight > 0 && Math.min(offsetWidth, offsetHeight) < 44;
      return {
        width: document.documentElement.scrollWidth,
        tooSmall: [
          ...all('.button, .sidebar nav a').filter(isSmall),
          ...all('nav a').filter((link) => parseFloat(getComputedStyle(link).fontSize) < 12),
        ].map((element) => element.outerHTML),
        isNameWhole: document.querySelector('.brand').clientHeight < 30,
      };
    };
    for (const view of Object.keys(viewsWith(held))) {
      await open(view);
      expect([view, await page.evaluate(faults)]).toEqual([
        view,
        { width: PHONE.width, tooSmall: [], isNameWhole: true },
      ]);
    }
  });

  it('has no serious violation of axe in a dialog, or on the sign-in form', async () => {
    await page.setViewportSize(PHONE);
    await open('offers');
    await press(page.getByRole('button', { name: /^Launch / }).first());
    await page.getByRole('radio', { name: 'Bid' }).check();
    expect(await violations('the launch dialog')).toEqual([]);

    await page.goto('/#token=wrong');
    await page.getByText('Drover does not know this token.').waitFor();
    expect(await violations('the sign-in form')).toEqual([]);
  });
});
