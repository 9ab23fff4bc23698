import { inPackage, parseConfig, SetupError } from '@drover/config';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../../../test/support/temp';
import { FOR_WORKER_SH, workerEnvOf } from './worker-env';

const ENV = {
  VAST_API_KEY: 'account-key',
  DROVER_PUBLIC_URL: 'https://drover.example.com',
};

function withFile(content: string | Buffer) {
  const DROVER_WORKER_ENV_FILE = join(tempDir('env'), 'worker.env');
  writeFileSync(DROVER_WORKER_ENV_FILE, content);
  return parseConfig({ ...ENV, DROVER_WORKER_ENV_FILE });
}

it.each([
  'A=1\nB="two words"\n',
  '\ufeffA=1\r\nB=two words\r\n',
  'A=1\n  \nB=two words\n',
  '# a comment\n\nexport A=1\nB=two words',
  Buffer.from('\ufeffA=1\r\nB=two words\r\n', 'utf16le'),
])('reads %j', (content) => {
  expect(workerEnvOf(withFile(content))('id', 30, 'custom')).toMatchObject({
    A: '1',
    B: 'two words',
  });
});

it('gives a rental that takes jobs only the variables that worker.sh documents', () => {
  const file =
    'CURIO_DB_PASSWORD=hunter2\nFULLNODE_API_INFO=hunter2\nIPFS_GATEWAY=https://a.example\n';
  expect(workerEnvOf(withFile(file))('id', 30, 'dispatch')).toEqual({
    IPFS_GATEWAY: 'https://a.example',
    WORKER_MASK: 'IPFS_GATEWAY',
    WORKER_MODE: 'dispatch',
    DROVER_WORKER_URL: ENV.DROVER_PUBLIC_URL,
    DROVER_TOKEN: 'id',
    MIN_RATE: '30',
  });

  const [docs, script] = ['docs/how-to/workers.md', 'infra/worker/worker.sh'].map((path) =>
    readFileSync(inPackage(path), 'utf8'),
  );
  const isKnown = (name) => docs.includes(`\`${name}\``) && script.includes(name);
  expect(FOR_WORKER_SH.filter((name) => !isKnown(name))).toEqual([]);
});

it('has worker.sh hide every variable of the file, in values that vast.ai takes', () => {
  const names = ['DB_PWD', ...Array.from({ length: 40 }, (_, n) => `A_LONG_NAME_${n}`)];
  const file = `WORKER_MASK=FROM_THE_IMAGE\n${names.map((name) => `${name}=hunter2`).join('\n')}`;
  const env = workerEnvOf(withFile(file))('id', 30, 'custom');

  const masked = [env.WORKER_MASK, env.WORKER_MASK_2, env.WORKER_MASK_3].join().split(',');
  expect(masked.sort()).toEqual([...names, 'FROM_THE_IMAGE'].sort());
});

it.each([
  ['DROVER_TOKEN=hunter2', 'sets DROVER_TOKEN, which Drover sets'],
  ['KEY=account-key', 'would show VAST_API_KEY to every host, as KEY'],
  ['my hunter2=1', 'line 1 is not NAME=value'],
  [`LONG=${'hunter2'.repeat(40)}`, 'the value of LONG has 280 bytes, and vast.ai allows 256'],
])('stops start-up for %s, and quotes no secret', (content, message) => {
  const start = () => workerEnvOf(withFile(content));
  expect(start).toThrow(SetupError);
  expect(start).toThrow(message);
  expect(start).not.toThrow(/hunter2|account-key/);
});

it('stops start-up for a missing file', () => {
  const missing = { ...ENV, DROVER_WORKER_ENV_FILE: join(tempDir('env'), 'none') };
  expect(() => workerEnvOf(parseConfig(missing))).toThrow('Cannot read');
});

it.each(['VAST_API_KEY', 'DROVER_PUBLIC_URL'])('launches nothing without %s', (name) => {
  expect(workerEnvOf(parseConfig({ ...ENV, [name]: '' }))).toBeNull();
});
