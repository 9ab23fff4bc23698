import { SUBJECTS } from '@drover/bus';
import { readFileSync } from 'node:fs';
import { eventually } from '../../support/eventually';
import { describeWith } from '../../support/programs';
import { button, press, region, row, visit } from './browser';
import { useMarketStack } from './market-stack';

const LONG_AGO = '2020-03-01T10:00:00.000Z';

describeWith('nats-server', 'chromium')('the dashboard', () => {
  const stack = useMarketStack({});
  let page, system, admin;
  beforeAll(() => {
    ({ page } = stack);
    ({ system } = stack.drover);
    ({ admin } = system);
  });
  const field = (label) => page.getByLabel(label, { exact: true });

  describe('loses nothing', () => {
    it('of the settings and the runbook, through a visit elsewhere and one save', async () => {
      await page.goto('/#/settings');
      await field('Disk').fill('300');
      await field('Your part of the runbook').fill('Mind the gap.');
      await visit(page, 'Costs');
      await page.getByText('Your changes to the settings are not saved.').waitFor();

      const asked = page.waitForEvent('dialog');
      await page.evaluate(() => void setTimeout(() => location.reload()));
      expect((await asked).type()).toBe('beforeunload');
      await (await asked).dismiss();

      await press(page.getByRole('link', { name: 'Go back' }).first());
      await page.getByText('2 unsaved changes').waitFor();
      await press(button(page, 'Save changes'));
      await page.getByText('Changes saved.').waitFor();
      expect((await admin.config()).disk_gb).toBe(300);
      expect(await admin.runbook()).toEqual({ text: 'Mind the gap.' });
    });

    it('of what is typed during a save, even the value from before', async () => {
      await admin.configure({ min_rate: 30 });
      await page.goto('/#/settings');
      await field('Minimum rate').fill('31');
      await page.route('**/api/agent/config', async (route) => {
        if (route.request().method() !== 'GET') {
          await field('Minimum rate').fill('30');
          await field('Most instances').fill('7');
        }
        await route.continue();
      });
      await press(button(page, 'Save changes'));
      await page.getByText('Changes saved.').waitFor();

      expect((await admin.config()).min_rate).toBe(31);
      expect(await field('Minimum rate').inputValue()).toBe('30');
      expect(await field('Most instances').inputValue()).toBe('7');
      await press(button(page, 'Discard'));
    });

    it('of a selection, and arms no command for rows that cannot be seen', async () => {
      for (const label of ['first', 'second']) await system.boot(label);
      await page.goto('/#/fleet');
      await row(page, 'first').getByRole('checkbox').check();
      await page.getByRole('searchbox').fill('second');
      await row(page, 'second').getByRole('checkbox').check();
      await page.getByText('1 selected, not counting 1 that the filter hides').waitFor();
      await page.getByRole('searchbox').fill('');
      await page.getByText('2 selected').waitFor();

      await press(page.getByRole('link', { name: 'Timeline' }));
      await region(page, 'Instances by state').waitFor();
      expect(await button(page, 'Kill').count()).toBe(0);
    });

    it('of a log: search and download reach its first line and its latest', async () => {
      const uuid = await system.boot('chatty');
      const push = (text) =>
        system.worker.pushLogs({ 'x-instance-uuid': uuid, 'x-log-source': 'cuzk', text });
      await push('the \x1b[1mearliest\x1b[0m line');
      const many = Array.from({ length: 6000 }, (_, n) => `line ${n}.`).join('\n');
      await push(many);
      await push(many);
      await page.goto(`/#/instances/${uuid}`);
      const log = page.getByRole('log');
      await log.getByText('line 5999.').waitFor();
      await page.getByText('These are the last 5,000 lines.').waitFor();

      await log.evaluate((element) => element.scrollTo(0, 1000));
      await page.getByRole('button', { name: 'Follow', pressed: false }).waitFor();
      await push('the latest line');
      for (const text of ['the latest line', 'the earliest line']) {
        await field('Search the log').fill(text.toUpperCase());
        await log.getByText(text).waitFor();
      }

      await field('Search the log').fill('nowhere');
      await log.getByText('No line matches').waitFor();
      const [file] = await Promise.all([
        page.waitForEvent('download'),
        press(button(page, 'Download')),
      ]);
      const lines = readFileSync(await file.path(), 'utf8')
        .trimEnd()
        .split('\n');
      expect(lines).toHaveLength(12_002);
      expect(lines[0]).toMatch(/^\S+Z \[cuzk\] the earliest line$/);
    });

    it("of an answer's lines, or of a message that is not sent yet", async () => {
      const text = 'Two reasons:\n- the first\n- the second';
      const entry = { time: new Date().toISOString(), role: 'agent', text };
      await system.bus.thread.append(SUBJECTS.thread('agent'), entry);
      await page.goto('/#/agent');
      expect(await page.getByText('Two reasons').innerText()).toContain(text);

      await field('Message to the agent').fill('Half a thought');
      await visit(page, 'Costs');
      await page.getByText('Your message to the agent is not sent.').waitFor();
      await page.goBack();
      expect(await field('Message to the agent').inputValue()).toBe('Half a thought');
      await field('Message to the agent').fill('');
    });

    it('of an instance that was killed years ago, which its cause finds', async () => {
      const killed = (label, cause, runner_id) => ({
        ...{ uuid: `old-${runner_id}`, label, runner_id, state: 'killed', min_rate: 50 },
        ...{ registered_at: LONG_AGO, params_done_at: null, bench_done_at: null },
        ...{ bench_rate: null, kill: { at: LONG_AGO, cause, reason: 'long ago' }, rental: null },
      });
      const instances = [killed('slow', 'bench_failed', 901), killed('late', 'timeout', 902)];
      await system.send('operator.import', { instances });
      await page.goto('/#/fleet');
      await page.getByRole('searchbox').fill('failed benchmark');
      await press(page.getByRole('link', { name: 'history', exact: true }));
      await row(page, 'slow').getByText('2020-03-01 15:30').waitFor();
      expect(await row(page, 'late').count()).toBe(0);

      await page.getByRole('searchbox').fill('');
      await field('Cause').selectOption('Timed out');
      await row(page, 'late').waitFor();
      await eventually(async () => expect(await row(page, 'slow').count()).toBe(0));
      expect(await admin.killed({ search: 'long ago', limit: 1 })).toMatchObject({
        instances: [{ label: 'late' }],
        total: 2,
      });
    });
  });

  describe('speaks to a person', () => {
    it('of a refusal, by the name of the field on the page', async () => {
      await page.goto(`/#/instances/${await system.boot('held')}`);
      await press(button(page, 'Hold'));
      await field('For').fill('0');
      await press(button(page.getByRole('dialog'), 'Hold'));
      expect(await page.getByRole('dialog').getByRole('alert').innerText()).toContain(
        'For: must be from 1 second to 7 days',
      );
    });

    it('of settings that cannot work, and of those that are probably not meant', async () => {
      await page.goto('/#/settings');
      for (const [label, text, problem] of [
        ['Most instances', '1.5', 'It must be a whole number.'],
        ['Start command', ' ', 'It must not be empty'],
        ['Image', 'worker\n:1', 'with no space or line break'],
      ]) {
        await field(label).fill(text);
        await page.getByRole('alert').getByText(problem).waitFor();
        expect(await button(page, 'Save changes').isDisabled()).toBe(true);
        await press(button(page, 'Discard'));
      }

      await field('Floor').fill('100');
      await page.getByText('The floor is above the target').waitFor();
      await press(button(page, 'Save changes'));
      await page.getByText('Changes saved.').waitFor();
      expect(await page.getByText('The floor is above the target').count()).toBe(1);
    });
  });
});
