import { inPackage } from '@drover/config';
import { readFileSync } from 'node:fs';

const read = (name) => readFileSync(inPackage('infra/monitoring', name), 'utf8');

export const dashboardQueries = () =>
  JSON.parse(read('grafana-dashboard.json')).panels.flatMap(({ targets }) =>
    targets.map(({ expr }) => expr.replaceAll('$__rate_interval', '5m')),
  );

/** Every metric that the alert rules or the dashboard name. */
export const metricsInUse = () => [
  ...new Set(
    [read('alerts.yml').replace(/^#.*/gm, ''), ...dashboardQueries()]
      .join()
      .match(/(?<!Labels\.)\b(drover|process)_\w+/g),
  ),
];
