import { chromium, type Browser, type Locator, type Page } from 'playwright-core';
import { programPath } from '../../support/programs';

const DESKTOP = { width: 1440, height: 900 };
/** Not UTC, and with no hour that summer time repeats. */
export const TIME_ZONE = 'Asia/Kolkata';

export const launchChromium = (): Promise<Browser> =>
  chromium.launch({ executablePath: programPath('chromium'), args: ['--disable-gpu'] });

/** A fresh profile. `faults` gathers exceptions, breaches of the content policy and outside calls. */
export async function newTab(browser: Browser, origin: string) {
  const context = await browser.newContext({
    viewport: DESKTOP,
    baseURL: origin,
    timezoneId: TIME_ZONE,
    // With no GPU, a spinner keeps a core busy.
    reducedMotion: 'reduce',
  });
  context.setDefaultTimeout(100_000);
  const page = await context.newPage();
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('request', (request) => {
    if (new URL(request.url()).origin !== origin) faults.push(`Requested ${request.url()}`);
  });
  await page.exposeFunction('reportFault', (fault) => faults.push(fault));
  await page.addInitScript(`addEventListener('securitypolicyviolation', (event) =>
    reportFault(event.violatedDirective + ' blocked ' + event.blockedURI))`);
  return { page, faults };
}

export async function signIn(page: Page, token: string) {
  await page.goto(`/#token=${token}`);
  await connection(page).getByText('Live').waitFor();
}

export const connection = (page: Page) => page.getByRole('status', { name: 'Connection' });

export const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });

export const button = (within, name: string) => within.getByRole('button', { name, exact: true });

export const row = (page: Page, name: string) =>
  page.getByRole('row').filter({ has: page.getByRole('link', { name, exact: true }) });

/** By keyboard: a live update can move the target between a mouse's press and its release. */
export const press = (target: Locator) =>
  target.and(target.page().locator(':not(:disabled)')).press('Enter');

export async function visit(page: Page, section: string, tab?: string) {
  const link = (menu: string, name: string) =>
    page.getByRole('navigation', { name: menu }).getByRole('link', { name });
  await press(link('Sections', section));
  await page.getByRole('heading', { name: section, level: 1 }).waitFor();
  if (tab) await press(link(section, tab));
}

/** Presses the open dialog's button, and waits until the dialog has done its work. */
export async function confirm(page: Page, name: string) {
  await press(button(page.getByRole('dialog'), name));
  await page.locator('dialog').waitFor({ state: 'detached' });
}

/** Each view, and a region that shows that it is drawn. One is that instance's page. */
export const viewsWith = (uuid: string) => ({
  '': 'Demand and capacity',
  fleet: 'Instances',
  'fleet/timeline': 'Instances by state',
  'fleet/unmanaged': 'The rest of the account',
  [`instances/${uuid}`]: 'Story',
  jobs: 'Jobs',
  offers: 'Offers',
  'offers/bans': 'Banned and skipped',
  agent: 'Thread',
  'agent/runs': 'Runs',
  'agent/actions': 'Actions',
  'agent/alerts': 'Alerts',
  'agent/notes': 'Notes on machines',
  'agent/machines': 'Machine performance',
  costs: 'Costs',
  settings: 'Deadlines',
  'settings/tokens': 'Named tokens',
  log: 'Logs',
});
