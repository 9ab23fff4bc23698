// Plain JavaScript, since the fake cuzk loads it as a program of its own.
const grpc = require('@grpc/grpc-js');
const { loadSync } = require('@grpc/proto-loader');
const { createHash, randomBytes } = require('node:crypto');
const { join } = require('node:path');

const definition = loadSync(join(__dirname, 'cuzk.proto'), {
  keepCase: true,
  defaults: true,
  longs: Number,
});
const { ProvingEngine } = grpc.loadPackageDefinition(definition).cuzk.v1;

const OPTIONS = {
  'grpc.max_receive_message_length': 2 ** 28,
  'grpc.enable_http_proxy': 0,
  // It would keep a second copy of each message.
  'grpc.enable_retries': 0,
  'grpc.use_local_subchannel_pool': 1,
};

/** Stands for a SNARK: it has the right length, and fits only its own input. */
const proofFor = ({ vanilla_proof }) =>
  Buffer.alloc(1920, createHash('sha256').update(vanilla_proof).digest());

const porep = (sector_number, vanilla_proof = randomBytes(1000)) => ({
  request_id: `porep-1000-${sector_number}`,
  proof_kind: 1,
  sector_size: 2 ** 35,
  registered_proof: 8,
  priority: 2,
  vanilla_proof,
  sector_number,
  miner_id: 1000,
});

/** A client of a daemon at `HOST:PORT` or `unix:PATH`. A call's promise also has `cancel`. */
function grpcClient(address) {
  const client = new ProvingEngine(address, grpc.credentials.createInsecure(), OPTIONS);
  function call(method, message = {}, options = {}) {
    let open;
    const reply = new Promise((resolve, reject) => {
      open = client[method](message, options, (error, value) =>
        error ? reject(error) : resolve(value.result ?? value),
      );
    });
    return Object.assign(reply, { cancel: () => open.cancel() });
  }
  const prove = (submit, options) => call('Prove', { submit }, options);

  /** As Curio does: calls again until the proof is right. Gives the number of calls. */
  async function proveUntilRight(submit, calls = 1) {
    const { proof, error_message } = await prove(submit);
    if (proof.equals(proofFor(submit))) return calls;
    if (calls === 10) throw new Error(`${submit.request_id} has no proof. ${error_message}`);
    return proveUntilRight(submit, calls + 1);
  }
  return { call, prove, proveUntilRight, close: () => client.close() };
}

function serveGrpc(address, methods) {
  const server = new grpc.Server(OPTIONS);
  server.addService(ProvingEngine.service, methods);
  return new Promise((resolve, reject) =>
    server.bindAsync(address, grpc.ServerCredentials.createInsecure(), (error) =>
      error ? reject(error) : resolve(server),
    ),
  );
}

module.exports = { grpcClient, porep, proofFor, serveGrpc, STATUS: grpc.status };
