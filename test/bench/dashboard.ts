import { connection, launchChromium, newTab, signIn } from '../system/dashboard/browser';
import { clientsFor } from '../system/dashboard/workers';
import { freshEnv, startDrover } from '../support/drover';

const SIZES = [20, 1000];
const AT_ONCE = 16;
const LOADS = 5;
const TRANSITIONS = 11;
const SCROLLED_FRAMES = 120;

const quantile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))];
const spread = (values) =>
  `${quantile(values, 0.5).toFixed(0)} / ${quantile(values, 0.95).toFixed(0)}`;

/** From navigation until the fleet's rows are drawn. */
async function load(page) {
  await page.goto('about:blank');
  await page.goto('/#/fleet', { waitUntil: 'commit' });
  const drawn = await page.waitForFunction(
    () => document.querySelector('tbody tr') && performance.now(),
  );
  return drawn.jsonValue();
}

/** From a worker's call until the frame that shows its new state. */
async function transition(page, worker, label) {
  const { uuid } = await worker.register({ label });
  await page.locator('tbody tr', { hasText: label }).waitFor();
  await page.evaluate((uuid) => {
    const row = document.querySelector(`a[href$="${uuid}"]`).closest('tr');
    globalThis.shown = new Promise((resolve) => {
      const look = () =>
        row.textContent.includes('Benchmarking')
          ? resolve(Date.now())
          : requestAnimationFrame(look);
      look();
    });
  }, uuid);
  const sent = Date.now();
  await worker.paramsDone({ uuid });
  return (await page.evaluate(() => globalThis.shown)) - sent;
}

/** The gaps between frames while the table scrolls up and down by a row a frame. */
const scroll = (page) =>
  page.locator('.table').evaluate(async (table, frames) => {
    const gaps = [];
    let step = 50;
    let last = await new Promise(requestAnimationFrame);
    while (gaps.length < frames) {
      const before = table.scrollTop;
      table.scrollTop += step;
      if (table.scrollTop === before) step = -step;
      const now = await new Promise(requestAnimationFrame);
      gaps.push(now - last);
      last = now;
    }
    table.scrollTop = 0;
    return gaps;
  }, SCROLLED_FRAMES);

async function measure(page, worker, size) {
  const [loads, transitions] = [[], []];
  while (loads.length < LOADS) loads.push(await load(page));
  await connection(page).getByText('Live').waitFor();
  const frames = await scroll(page);
  while (transitions.length < TRANSITIONS) {
    transitions.push(await transition(page, worker, `probe-${size}-${transitions.length}.`));
  }
  return {
    'usable after': spread(loads),
    'transition shown after': spread(transitions),
    'frame while scrolling': spread(frames),
  };
}

async function main() {
  const env = await freshEnv();
  const drover = await startDrover(env);
  const browser = await launchChromium();
  try {
    const { operator, worker, startWorker } = clientsFor(env);
    await operator.configure({ heartbeat_timeout_s: 86_400 });
    const { page } = await newTab(browser, env.DROVER_URL);
    await signIn(page, env.DROVER_ADMIN_TOKEN);
    console.log('Milliseconds: median / 95th percentile');
    for (const size of SIZES) {
      await page.goto('about:blank');
      let live = (await operator.fleet()).instances.length;
      const startMore = async () => {
        while (live < size) await startWorker(`worker-${live++}`);
      };
      await Promise.all(Array.from({ length: AT_ONCE }, startMore));
      console.table({ [`${size} instances`]: await measure(page, worker, size) });
    }
  } finally {
    await browser.close();
    await drover.stop();
  }
}

void main();
