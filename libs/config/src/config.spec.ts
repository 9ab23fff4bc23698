import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../../../test/support/temp';
import {
  instanceOfToken,
  newInstanceToken,
  tokenHash,
  parseConfig,
  readEnvFile,
  secretRedactor,
  withGeneratedValues,
  withoutUrlSecrets,
} from '.';

describe('the environment', () => {
  it('needs nothing, and takes an empty variable as not set', () => {
    expect(parseConfig({ VAST_API_KEY: '', DROVER_LISTEN: ' ' })).toMatchObject({
      DROVER_LISTEN: { host: '127.0.0.1', port: 1235 },
      DROVER_UI_LISTEN: { host: '127.0.0.1', port: 1236 },
    });
  });

  it.each([
    [':1235', '0.0.0.0'],
    ['[::1]:1235', '::1'],
    ['localhost:1235', 'localhost'],
  ])('reads the address %s', (DROVER_LISTEN, host) => {
    expect(parseConfig({ DROVER_LISTEN }).DROVER_LISTEN).toEqual({ host, port: 1235 });
  });

  it.each([
    ['DROVER_LISTEN', '1235'],
    ['DROVER_UI_LISTEN', '127.0.0.1:99999'],
    ['DROVER_PUBLIC_URL', 'drover.example'],
    ['DROVER_PUBLIC_URL', 'http://drover.example'],
    ['DROVER_PUBLIC_URL', 'http://127.example.com'],
    ['DROVER_NATS_URL', 'http://user:hunter22@nats'],
    ['DROVER_DATABASE_URL', 'mysql://user:hunter22@db'],
    ['DROVER_CURIO_SCHEMA', 'curio; drop'],
    ['DROVER_LEGACY_WORKERS', 'perhaps'],
  ])('refuses %s=%s in one line that names it and no password', (name, value) => {
    expect(() => parseConfig({ [name]: value })).toThrow(new RegExp(`^${name} (?!.*hunter22).*$`));
  });

  it('allows a plain-HTTP public URL on loopback, or when told to', () => {
    const url = (env) => parseConfig(env).DROVER_PUBLIC_URL;

    expect(url({ DROVER_PUBLIC_URL: 'http://127.0.0.1:1/' })).toBe('http://127.0.0.1:1');
    expect(url({ DROVER_PUBLIC_URL: 'http://a.example', DROVER_ALLOW_HTTP: '1' })).toBe(
      'http://a.example',
    );
  });

  it('does not let hosts have the admin token', () => {
    expect(() => parseConfig({ DROVER_JOIN_TOKEN: 'same', DROVER_ADMIN_TOKEN: 'same' })).toThrow(
      /DROVER_JOIN_TOKEN/,
    );
  });

  it.each([
    ['UTF-8 with a BOM', 'utf8'],
    ['UTF-16', 'utf16le'],
  ])('is read from a file in %s with any line ends', (_, encoding) => {
    const file = join(tempDir(), '.env');
    writeFileSync(file, '\ufeffA=1\r\n  # note\r\n  \rexport B="two words"\r\n', encoding);

    expect({ ...readEnvFile(file) }).toEqual({ A: '1', B: 'two words' });
  });
});

describe('secrets', () => {
  it('are generated once, for the owner alone, and yield to the environment', () => {
    const DROVER_DATA_DIR = tempDir();
    const first = withGeneratedValues(parseConfig({ DROVER_DATA_DIR }));
    const second = withGeneratedValues(
      parseConfig({ DROVER_DATA_DIR, DROVER_ADMIN_TOKEN: 'mine' }),
    );
    const file = join(DROVER_DATA_DIR, 'admin-token');

    expect(second).toEqual({ ...first, DROVER_ADMIN_TOKEN: 'mine' });
    expect(readFileSync(file, 'utf8').trim()).toBe(first.DROVER_ADMIN_TOKEN);
    expect(statSync(file).mode & 0o777).toBe(0o600);
  });

  it('make a token that names its instance, and is never the same twice', () => {
    const token = newInstanceToken('one');

    expect(instanceOfToken(token)).toBe('one');
    expect(instanceOfToken('a.join-token')).toBeNull();
    expect(tokenHash(newInstanceToken('one'))).not.toBe(tokenHash(token));
  });

  it.each([
    [
      'GET https://s3.example/c1.json?X-Amz-Signature=ab&b=c failed',
      'GET https://s3.example/c1.json?[secret] failed',
    ],
    ['"https://a.example?sig=ab" or /c1#token=ab', '"https://a.example?[secret]" or /c1#[secret]'],
    ['postgres://curio:p@ss?@db:5433/x', 'postgres://[secret]@db:5433/x'],
    [
      'postgres://curio:pa/ss@db/x https://token@git.example',
      'postgres://[secret]@db/x https://[secret]@git.example',
    ],
    ['http://db:80/a@b is 3/4 done? Ask a@b', 'http://db:80/a@b is 3/4 done? Ask a@b'],
  ])('are taken out of the URLs in %s', (text, expected) => {
    expect(withoutUrlSecrets(text)).toBe(expected);
  });

  it('are taken out of text', () => {
    const config = parseConfig({
      VAST_API_KEY: 'abcdef123456',
      DROVER_NATS_URL: 'nats://a:hunter2222@n',
    });

    expect(secretRedactor(config)('abcdef123456 and hunter2222')).toBe('[secret] and [secret]');
  });
});
