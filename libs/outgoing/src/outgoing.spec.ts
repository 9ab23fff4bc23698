import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect } from 'node:net';
import { describeWith } from '../../../test/support/programs';
import { failureOfCall, proxyFor, send } from '.';

it.each([
  ['https://a.example', {}, 'http://secure:1'],
  ['http://a.example', {}, 'http://plain:1'],
  ['https://a.example', { https_proxy: 'lower:2' }, 'http://lower:2'],
  ['https://a.example', { HTTPS_PROXY: '' }, null],
  ['http://127.0.0.1:1236', {}, null],
  ['https://a.example', { NO_PROXY: '*' }, null],
  ['https://b.a.example', { no_proxy: 'x, A.example' }, null],
  ['https://a.example', { NO_PROXY: '.a.example:443' }, null],
  ['https://a.example', { NO_PROXY: 'a.example:8443' }, 'http://secure:1'],
  ['https://ba.example', { NO_PROXY: 'a.example' }, 'http://secure:1'],
  ['http://192.0.2.7', { NO_PROXY: '192.0.2.0/24' }, null],
  ['http://192.0.2.7', { NO_PROXY: '192.0.2.70' }, 'http://plain:1'],
  ['http://[2001:db8::1]', { NO_PROXY: '2001:db8::1' }, null],
])('calls %s, given %j, through %s', (url, env, proxy) => {
  const usual = { HTTPS_PROXY: 'http://secure:1', HTTP_PROXY: 'http://plain:1' };
  expect(proxyFor(url, { ...usual, ...env })).toBe(proxy);
});

it('refuses a proxy that it cannot use, and repeats no password', () => {
  expect(() => proxyFor('https://a.example', { HTTPS_PROXY: 'socks5://u:hunter2@p:1' })).toThrow(
    /^HTTPS_PROXY must (?!.*hunter2)/,
  );
});

describeWith('openssl')('with a proxy', () => {
  let proxy, secure, asked, onTunnel;
  const failure = (url: string) => send(url).then(() => null, failureOfCall);

  beforeAll(async () => {
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a.test';
    const pem = execFileSync('openssl', [...request.split(' '), '-keyout', '-'], { stdio: 'pipe' });
    secure = createSecureServer({ key: pem, cert: pem });
    proxy = createServer(({ url, headers }, response) => {
      response.setHeader('connection', 'close').end(`${url} ${headers['proxy-authorization']}`);
    }).on('connect', ({ url }, socket) => {
      asked.push(url);
      onTunnel(socket.on('error', () => undefined));
    });
    for (const server of [secure, proxy]) await once(server.listen(0, '127.0.0.1'), 'listening');
    const address = `http://u:p@127.0.0.1:${proxy.address().port}`;
    const env = { ...process.env, http_proxy: address, https_proxy: address, no_proxy: 'none' };
    jest.replaceProperty(process, 'env', env);
  });
  beforeEach(() => (asked = []));
  afterAll(() => {
    jest.restoreAllMocks();
    for (const server of [secure, proxy]) server.close();
  });

  it('sends it a plain call, with its password', async () => {
    expect(await (await send('http://a.test/x')).text()).toBe('http://a.test/x Basic dTpw');
  });

  it('names a certificate that is not trusted, through a tunnel or without', async () => {
    const { port } = secure.address();
    onTunnel = (socket) => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(connect(port, '127.0.0.1').on('error', () => undefined)).pipe(socket);
    };
    const untrusted = { kind: 'untrusted', problem: expect.stringMatching(/NODE_EXTRA_CA_CERTS/) };

    expect(await failure('https://a.test/')).toEqual(untrusted);
    expect(await failure(`https://127.0.0.1:${port}/`)).toEqual(untrusted);
    expect(asked).toEqual(['a.test:443']);
  });

  it.each([
    ['HTTP/1.1 407 No\r\n\r\n', 'the proxy answers 407'],
    ['', 'the proxy fails with UND_ERR_SOCKET'],
  ])('blames it for the answer %j, and asks once', async (answer, words) => {
    onTunnel = (socket) => socket.end(answer);
    const problem = `cannot be reached (${words})`;

    expect(await failure('https://a.test/')).toEqual({ kind: 'proxy', problem });
    expect(asked).toHaveLength(1);
  });
});
