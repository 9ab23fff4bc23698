import { withoutUrlSecrets } from '@drover/config';

const HIDDEN = '[hidden]';

/** Shorter values, such as a port or `true`, turn up in ordinary text by chance. */
const SHORTEST_SECRET = 6;

const WORD = /[\w+/.-]{8,}/g;

/** Hides each secret where it appears whole, also as JSON or a URL would write it, and what URLs hold. */
export function redact(text: string, secrets: readonly string[]): string {
  const hidden = secrets
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .flatMap((secret) => [
      secret,
      JSON.stringify(secret).slice(1, -1),
      encodeURIComponent(Buffer.from(secret).toString()),
    ])
    .sort((a, b) => b.length - a.length)
    .reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text);
  return withoutUrlSecrets(hidden);
}

/** One line of an error's text. Errors may echo a request cut short, so pieces are hidden too. */
export function safeExcerpt(text: string, secrets: readonly string[]): string {
  const isPiece = (word: string) =>
    secrets.some((secret) => secret.includes(word.replace(/\.+$/, '').padEnd(8, '\0')));
  return redact(text.slice(0, 65_536), secrets)
    .replace(WORD, (word) => (isPiece(word) ? HIDDEN : word))
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .slice(0, 200);
}
