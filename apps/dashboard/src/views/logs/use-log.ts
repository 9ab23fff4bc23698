import { lineFilter, plainLines, type LogFilter } from '@drover/api';
import { useMemo } from 'react';
import { useApi } from '../../api/queries';
import { useRested } from '../../ui/use-rested';

export const LINES_FETCHED = 5000;

/** The end of an instance's log, or with no uuid of Drover's own. */
function useTail(uuid: string, filter: LogFilter, enabled: boolean) {
  const input = { ...filter, tail: LINES_FETCHED };
  const own = useApi('managerLogs', input, { enabled: enabled && !uuid });
  const worker = useApi('instanceLogs', { ...input, uuid }, { enabled: enabled && !!uuid });
  return uuid ? worker : own;
}

/** The server filters all that is kept. Until it answers, the lines at hand are filtered here. */
export function useLog(uuid: string, source: string, search: string) {
  const isFiltered = source !== '' || search !== '';
  const rested = useRested(search);
  const whole = useTail(uuid, {}, !isFiltered);
  const found = useTail(uuid, { source, search: rested }, isFiltered && rested === search);
  const answer = isFiltered ? (rested === search ? found : undefined) : whole;
  const atHand = answer?.data ?? found.data ?? whole.data;
  return {
    lines: useMemo(
      () => plainLines(atHand ?? []).filter(lineFilter({ source, search })),
      [atHand, source, search],
    ),
    sources: useMemo(() => {
      const seen = [...(whole.data ?? []), ...(found.data ?? [])].map(({ src }) => src);
      return [...new Set([...seen, source])].filter(Boolean).sort();
    }, [whole.data, found.data, source]),
    isFiltered,
    isAnswered: answer?.data !== undefined,
    isCut: answer?.data?.length === LINES_FETCHED,
    error: answer?.error,
  };
}
