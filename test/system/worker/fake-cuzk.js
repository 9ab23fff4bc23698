// `cuzk --config FILE`, with one pretend GPU. It obeys the files `fault` and `proof-ms` in its
// folder, most of which spare the benchmark, and notes each proof in `proofs`.
const { appendFileSync, existsSync, readFileSync, writeFileSync } = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const { proofFor, serveGrpc, STATUS } = require('../../support/grpc');

const LATE_IN_THE_BENCHMARK = { 'fails-8-of-12': 'fails', 'hangs-in-benchmark': 'hangs' };

const read = (file) => (existsSync(file) ? readFileSync(file, 'utf8') : '');
const config = read(process.argv[3]);
const [, listen] = /^listen = '(.*)'$/m.exec(config);
let gpu = Promise.resolve();
let freeAt = 0;
let calls = 0;

async function prove(submit, arrivedAt) {
  const { request_id: job_id, vanilla_proof, ...fields } = submit;
  const isBench = job_id.startsWith('bench-');
  const benchFault = ++calls > 5 && LATE_IN_THE_BENCHMARK[read('fault')];
  const fault = isBench ? benchFault : read('fault');
  // A GPU does not wait for this process, which may be busy with the next message.
  const began = Math.max(arrivedAt, freeAt);
  freeAt = began + (isBench ? 0 : Number(read('proof-ms')));
  appendFileSync('began', `${job_id}\n`);
  if (fault === 'hangs') await new Promise(() => undefined);
  await sleep(Math.max(0, freeAt - Date.now()));
  const note = { job_id, ...fields, bytes: vanilla_proof.length, began, ended: freeAt };
  appendFileSync('proofs', `${JSON.stringify(note)}\n`);
  if (fault === 'fails') return { job_id, status: 2, error_message: 'CUDA error: out of memory' };
  const proof = fault === 'forges' ? Buffer.alloc(1920, job_id) : proofFor(submit);
  return { job_id, status: 1, proof };
}

writeFileSync('cuzk.json', JSON.stringify({ pid: process.pid, env: process.env, config }));
void serveGrpc(listen, {
  GetStatus: (_, reply) => reply(null, {}),
  Prove({ request: { submit } }, reply) {
    if (read('fault') === 'refuses') {
      return reply({ code: STATUS.INTERNAL, details: 'a "quote", a \\ and a\nnew line' });
    }
    const arrivedAt = Date.now();
    gpu = gpu.then(() => prove(submit, arrivedAt)).then((result) => reply(null, { result }));
  },
});
