import type { FastifyInstance } from 'fastify';
import { readdirSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { HttpError } from '../http/errors';

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
  '.woff2': 'font/woff2',
};

/** The page holds a token and shows strangers' text: it runs only its own code, and calls only us. */
const PAGE_HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; " +
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'x-frame-options': 'DENY',
  'referrer-policy': 'no-referrer',
  'cross-origin-opener-policy': 'same-origin',
  'cache-control': 'no-cache',
  vary: 'accept-encoding',
};

/**
 * A route for each file in the folder, so that no path that a caller sends reaches the disk.
 * `@fastify/static` does not compress, and its current releases need Node 22.
 */
export function serveDashboard(fastify: FastifyInstance, folder: string): void {
  serve(fastify, '/', join(folder, 'index.html'));
  for (const name of filesIn(folder)) serve(fastify, `/${name}`, join(folder, name));
}

function filesIn(folder: string): string[] {
  try {
    return readdirSync(folder).filter((name) => extname(name) in TYPES);
  } catch {
    return [];
  }
}

function serve(fastify: FastifyInstance, path: string, file: string): void {
  let cached: { etag: string; plain: Buffer; packed: Buffer } | undefined;
  fastify.get(path, async ({ headers }, reply) => {
    const { mtimeMs, size } = await stat(file).catch(() => {
      throw new HttpError(404, 'The dashboard is not built. Run `npm run setup`, and start again.');
    });
    const etag = `W/"${mtimeMs}-${size}"`;
    if (cached?.etag !== etag) {
      const plain = await readFile(file);
      cached = { etag, plain, packed: await promisify(gzip)(plain) };
    }
    void reply.headers({ ...PAGE_HEADERS, etag, 'content-type': TYPES[extname(file)] });
    if (headers['if-none-match'] === etag) return reply.code(304).send();
    if (!headers['accept-encoding']?.includes('gzip')) return reply.send(cached.plain);
    return reply.header('content-encoding', 'gzip').send(cached.packed);
  });
}
