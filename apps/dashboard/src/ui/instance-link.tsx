import { useQuery } from '@tanstack/react-query';
import { Link } from 'wouter';
import { read } from '../api/queries';
import { nameOf } from '../format/words';

/** Calls an instance what Fleet calls it, where a text gives only its uuid or an early label. */
export function InstanceLink({ uuid, label = uuid }: { uuid: string; label?: string }) {
  // Not polled: a name changes only with an event, which refreshes the route.
  const { data: name } = useQuery({
    queryKey: ['fleet', undefined],
    queryFn: () => read('fleet'),
    staleTime: Infinity,
    select: ({ instances }) => {
      const row = instances.find((each) => each.uuid === uuid);
      return row && nameOf(row);
    },
  });
  return (
    <Link href={`/instances/${uuid}`} title={uuid}>
      {name ?? nameOf({ uuid, label })}
    </Link>
  );
}
