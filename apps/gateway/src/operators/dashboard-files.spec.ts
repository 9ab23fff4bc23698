import { fastify } from 'fastify';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { tempDir } from '../../../../test/support/temp';
import { serveDashboard } from './dashboard-files';

function serving(files) {
  const folder = tempDir('dashboard');
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const server = fastify();
  serveDashboard(server, folder);
  return (url, headers = {}) => server.inject({ url, headers });
}

it('serves the page under a policy that allows only its own files', async () => {
  const get = serving({ 'index.html': '<p>', 'notes.txt': 'private' });
  const { body, headers } = await get('/');
  expect([body, headers['content-type']]).toEqual(['<p>', 'text/html; charset=utf-8']);
  expect(headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(headers['content-security-policy']).not.toContain('unsafe');
  expect((await get('/notes.txt')).statusCode).toBe(404);
});

it('compresses, and sends nothing that the browser has', async () => {
  const get = serving({ 'app.js': 'run()' });
  const { rawPayload, headers } = await get('/app.js', { 'accept-encoding': 'gzip, br' });
  expect(gunzipSync(rawPayload).toString()).toBe('run()');
  expect((await get('/app.js', { 'if-none-match': headers.etag })).statusCode).toBe(304);
});

it('says how to build it', async () => {
  expect((await serving({})('/')).body).toContain('npm run setup');
});
