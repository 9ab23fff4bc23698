import { headingOf, paragraphsOf, REMEDIES, REMEDIES_PATH, type Remedy } from '@drover/fleet';
import type { FastifyInstance } from 'fastify';

const STYLE = `
  :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
  body { max-width: 46rem; margin: 0 auto; padding: 1rem 1rem 80vh }
  section { padding: 0 1rem; border-left: 4px solid transparent }
  section:target { border-color: #d97706 }
  h2 { padding-top: 1rem }
  code { font-size: 0.9em; padding: 0 0.2em; background: #8882 }`;

const html = (text: string): string =>
  text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replace(/`(.*?)`/g, '<code>$1</code>');

const section = ([kind, remedy]: [string, Remedy]): string =>
  [
    `<section id="${headingOf(kind)}"><h2>${headingOf(kind)}</h2>`,
    ...paragraphsOf(kind, remedy).map((text) => `<p>${html(text)}</p>`),
    `<p><strong>Next:</strong> ${html(remedy.next)}</p>`,
    remedy.more ? `<ul>${remedy.more.map((text) => `<li>${html(text)}</li>`).join('')}</ul>` : '',
    '</section>',
  ].join('\n');

/** It says nothing of this fleet, so it needs no token, and neither NATS nor the read model. */
export function serveRemedies(fastify: FastifyInstance): void {
  const page = `<!doctype html><html lang="en"><meta charset="utf-8">
    <meta name="viewport" content="width=device-width"><title>Remedies · Drover</title>
    <style>${STYLE}</style><h1>Remedies</h1>${Object.entries(REMEDIES).map(section).join('\n')}`;
  fastify.get(REMEDIES_PATH, (_, reply) =>
    reply
      .header('content-security-policy', "default-src 'none'; style-src 'unsafe-inline'")
      .type('text/html; charset=utf-8')
      .send(page),
  );
}
