export type Describe = (title: string, body: () => void) => void;

/** Jest still runs the body of a skipped block, so touch what is missing only in hooks and tests. */
export function describeUnlessMissing(missing: string[]): Describe {
  if (missing.length === 0) return describe;
  const { skip } = describe;
  return (title, body) => {
    const reason = `needs ${missing.join(' and ')}`;
    process.stderr.write(`Skipping "${title}": it ${reason}.\n`);
    skip(`${title} (${reason})`, body);
  };
}
