/** A variable's value, or why it cannot be read whole. Neither a problem nor a name repeats a value. */
export type EnvEntry = { name: string; value: string } | { name: string | null; problem: string };

/** Gives the value of `$NAME`, from outside the file. */
export type Lookup = (name: string) => string | undefined;

class Unreadable extends Error {}

const BLANK = /^\s*(#.*)?$/;
const ASSIGNMENT = /^\s*(?:export\s+)?([A-Za-z_][\w.-]*)\s*(?:=|:(?=\s))(.*)$/s;
const QUOTED = /^\s*(["'])((?:\\[^]|(?!\1)[^\\])*)\1(.*)/;
/** `A= # later` is a comment too, but `A= #ff0000` is a value. */
const COMMENT = /(?<=\S)\s+#.*|^\s+#(\s.*)?$/;
const REFERENCE = /\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?::-([^${}]*))?\}|[${])/g;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t' };

/**
 * Docker Compose's syntax, which Node's parser and dotenv do not follow: they end a value at any #.
 * Where Compose would drop part of a value, this gives a problem. With no `lookup`, $ is plain text.
 */
export function parseEnvFile(text: string, lookup?: Lookup): EnvEntry[] {
  const lines = text.split(/\r\n?|\n/);
  const entries: EnvEntry[] = [];
  const known = new Map<string, string>();
  const find = lookup && ((name: string) => lookup(name) ?? known.get(name));

  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? '';
    if (BLANK.test(line)) continue;
    const [, name, rest = ''] = ASSIGNMENT.exec(line) ?? [];
    if (name === undefined) {
      entries.push({ name: null, problem: `line ${at + 1} is not NAME=value` });
      continue;
    }
    try {
      const { value, moreLines } = valueOf(rest, lines.slice(at + 1), find);
      if (value.includes('\ufffd')) throw new Unreadable('is not UTF-8. Save the file as that');
      at += moreLines;
      known.set(name, value);
      entries.push({ name, value });
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      entries.push({ name, problem: `${name}, on line ${at + 1}, ${error.message}` });
    }
  }
  return entries;
}

function valueOf(rest: string, following: string[], find?: Lookup) {
  if (!/^\s*["']/.test(rest)) {
    return { value: expanded(rest.replace(COMMENT, '').trim(), find), moreLines: 0 };
  }
  const [, quote, inside = '', after = ''] = QUOTED.exec([rest, ...following].join('\n')) ?? [];
  if (quote === undefined) throw new Unreadable('has a quote that is not closed');
  if (!BLANK.test(after)) {
    throw new Unreadable('goes on after its closing quote. Write \\ before a quote inside it');
  }
  const value =
    quote === "'"
      ? inside.replaceAll("\\'", "'")
      : inside
          .split(/\\([nrt"$\\])/)
          .map((part, index) => (index % 2 ? (ESCAPES[part] ?? part) : expanded(part, find)))
          .join('');
  return { value, moreLines: inside.split('\n').length - 1 };
}

function expanded(text: string, find?: Lookup): string {
  if (!find) return text;
  const replace = (_: string, bare?: string, braced?: string, fallback?: string) => {
    const found = find(bare ?? braced ?? '');
    const value = found === '' ? (fallback ?? found) : (found ?? fallback);
    if (value !== undefined) return value;
    // Compose would make "pa" of pa$word, and "pa$word" of pa$$word.
    throw new Unreadable('has a $ that names no variable. Put the value in single quotes');
  };
  return text.replace(REFERENCE, replace);
}
