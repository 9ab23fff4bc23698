import { Link } from 'wouter';

const UUID = /(?<![\w-])([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?![\w-])/;

/** Plain text in which each uuid is cut short and leads to its instance. */
export function LinkedText({ text }: { text: string }) {
  return text.split(UUID).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <Link key={index} href={`/instances/${part}`} title={part}>
        {part.slice(0, 8)}
      </Link>
    ),
  );
}
