import { withDrover, type TestDrover } from '../failure-cases/harness';
import { SECRETS } from '../../support/services';
import { launchChromium, newTab, signIn } from './browser';

/** One Drover on a simulated market, and one admin's tab, for all the tests of a file. */
export function useMarketStack(options) {
  const stack = {} as { drover: TestDrover } & Awaited<ReturnType<typeof newTab>>;
  let finish, finished;

  beforeAll(
    () =>
      new Promise((ready, failed) => {
        finished = withDrover(options, async (drover) => {
          const browser = await launchChromium();
          drover.atEnd(() => browser.close());
          Object.assign(stack, { drover }, await newTab(browser, drover.system.operatorsUrl));
          await signIn(stack.page, SECRETS.DROVER_ADMIN_TOKEN);
          await new Promise((resolve) => ready((finish = resolve)));
        });
        finished.catch(failed);
      }),
  );

  afterEach(async () => {
    await stack.page.unrouteAll({ behavior: 'ignoreErrors' });
    await stack.page.goto('/logo.svg');
    if (stack.faults.length > 0) throw new Error(stack.faults.splice(0).join('\n'));
  });

  afterAll(() => {
    finish?.();
    return finished;
  });

  return stack;
}
