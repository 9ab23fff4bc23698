import { useMemo } from 'react';
import { recentTransitions } from '../../api/live';
import { useApi } from '../../api/queries';
import { withTransitions } from '../../api/transitions';
import { useStore } from '../../ui/store';

/** The live fleet, with each transition applied as it arrives. */
export function useFleet() {
  const { data, error, refetch } = useApi('fleet');
  const transitions = useStore(recentTransitions);
  const view = useMemo(() => data && withTransitions(data, transitions), [data, transitions]);
  return { data: view, error, refetch };
}
