import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeWith } from '../../support/programs';
import { tempDir } from '../../support/temp';
import { dashboardQueries } from '../../support/production/monitoring';
import { run } from '../../support/production/programs';

// compose.spec.ts checks that the services export the metrics which these name.
describeWith('promtool')('infra/monitoring', () => {
  it('has alert rules that fire when they should, and not otherwise', async () => {
    const { stdout } = await run('promtool', ['test', 'rules', 'infra/monitoring/alerts.test.yml']);

    expect(stdout).toContain('SUCCESS');
  });

  it('has a dashboard whose queries are valid', async () => {
    const rules = dashboardQueries().map((expr, index) => ({ record: `query_${index}`, expr }));
    const file = join(tempDir(), 'rules.json');
    writeFileSync(file, JSON.stringify({ groups: [{ name: 'dashboard', rules }] }));

    const { stdout } = await run('promtool', ['check', 'rules', file]);

    expect(stdout).toContain(`SUCCESS: ${rules.length} rules found`);
  });
});
