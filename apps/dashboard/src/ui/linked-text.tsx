import { withLocalTimes } from '../format/times';
import { InstanceLink } from './instance-link';

const UUID = /(?<![\w-])([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?![\w-])/;

/** Plain text in which each time is local, and each uuid becomes its instance's name and leads to it. */
export function LinkedText({ text }: { text: string }) {
  return text
    .split(UUID)
    .map((part, index) =>
      index % 2 === 0 ? withLocalTimes(part) : <InstanceLink key={index} uuid={part} />,
    );
}
