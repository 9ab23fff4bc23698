import type { Client, InputOf, ReplyOf, RouteName } from '@drover/api';
import {
  keepPreviousData,
  useMutation,
  useQuery,
  type UseQueryResult,
} from '@tanstack/react-query';
import { inPageWords } from '../format/refusals';
import { toast } from '../ui/toasts';
import { api } from './session';

type Readable = RouteName & keyof Client;

/** Heartbeats, logs, demand and the agent's thinking are not events, so their routes are polled. */
const POLL_MS: Partial<Record<RouteName, number>> = {
  overview: 2000,
  instance: 2000,
  instanceLogs: 2000,
  managerLogs: 2000,
  thread: 2000,
  jobs: 2000,
  dispatcher: 15_000,
  fleet: 4000,
  runs: 4000,
  costs: 15_000,
  offers: 30_000,
  objective: 60_000,
};
const RETRY_MS = 5000;

interface Options {
  enabled?: boolean;
  /** Show the last input's reply until this one's arrives. */
  keepPrevious?: boolean;
  /** The reply is about the past, and cannot change. */
  settled?: boolean;
}

export function read<N extends Readable>(name: N, input?: InputOf<N>): Promise<ReplyOf<N>> {
  return (api()[name] as (input?: InputOf<N>) => Promise<ReplyOf<N>>)(input);
}

export function useApi<N extends Readable>(
  name: N,
  input?: InputOf<N>,
  { enabled, keepPrevious, settled }: Options = {},
): UseQueryResult<ReplyOf<N>> {
  return useQuery({
    queryKey: [name, input],
    queryFn: () => read(name, input),
    refetchInterval: ({ state }) => (state.error ? RETRY_MS : !settled && (POLL_MS[name] ?? false)),
    ...(settled && { staleTime: 'static' }),
    placeholderData: keepPrevious ? keepPreviousData : undefined,
    enabled,
  });
}

/** A command that needs no dialog. A toast tells of its outcome. */
export function useCommand(send: (client: Client) => Promise<unknown>, done: string) {
  const { mutate, isPending } = useMutation({
    mutationFn: () => send(api()),
    onSuccess: () => toast(done),
    onError: (error) => toast(inPageWords(error.message), 'bad'),
  });
  function onClick(click?: { detail: number }) {
    // By the second click of a double click, another row's button may be under the pointer.
    if ((click?.detail ?? 1) <= 1) mutate();
  }
  return { onClick, disabled: isPending };
}

/** When the log began, in epoch milliseconds. */
export function useBeginning(): number | undefined {
  const first = useApi('events', { limit: 1 }, { settled: true }).data?.events[0];
  return first && Date.parse(first.time);
}
