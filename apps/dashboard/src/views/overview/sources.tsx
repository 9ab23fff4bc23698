import type { Source } from '@drover/api';
import { withLocalTimes } from '../../format/times';
import { Dot } from '../../ui/indicators';
import { Ago } from '../../ui/time';

const NAMES: Record<Source['name'], string> = {
  marketplace: 'vast.ai',
  demand: 'Demand',
  heartbeats: 'Heartbeats',
  agent: 'Agent',
};

export function Sources({ sources }: { sources: Source[] }) {
  return (
    <ul className="sources small" aria-label="Data sources">
      {sources.map(({ name, at, stale, problem }) => {
        const calm = at ? 'good' : 'neutral';
        return (
          <li key={name}>
            <Dot tone={stale || problem ? 'warn' : calm} /> {NAMES[name]}{' '}
            <span className="muted">{at ? <Ago time={at} /> : 'not heard yet'}</span>{' '}
            <span className="toned" data-tone="warn">
              {problem ? withLocalTimes(problem) : stale && at && 'stale'}
            </span>
          </li>
        );
      })}
    </ul>
  );
}
