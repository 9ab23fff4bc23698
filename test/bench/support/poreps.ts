import { headWithId, outlineOf, ProveRequest, ProveResponse, SERVICE, unframe } from '@drover/cuzk';
import assert from 'node:assert';
import { randomBytes } from 'node:crypto';
import { connect } from 'node:http2';
import { createConnection } from 'node:net';
import { proofFor } from '../../support/grpc';

const POREP_BYTES = 51e6;

/** Shaped like a PoRep's input, so that it compresses like one: base64 of JSON lists of hashes. */
function porepInput() {
  const hashes = [];
  for (let length = 0; length < 0.75 * POREP_BYTES; length += hashes.at(-1).length + 1) {
    hashes.push(`{"hashes":[[${randomBytes(32).join()}]],"index":${hashes.length % 8}}`);
  }
  const Phase1Out = Buffer.from(`[${hashes.join()}]`).toString('base64');
  return Buffer.from(JSON.stringify({ SectorNum: 1, Phase1Out, SectorSize: 2 ** 35 }));
}

/** Makes clients whose calls all share one body, so that hundreds of them take no memory. */
export async function porepCaller() {
  const submit = { proof_kind: 1, sector_size: 2 ** 35, vanilla_proof: porepInput() };
  const message = Buffer.from(ProveRequest.encode({ submit }));
  const read = (at, length) => Promise.resolve(message.subarray(at, at + length));
  const outline = await outlineOf({ size: message.length, read });
  const proof = proofFor(submit);
  let sector = 0;

  function connectTo(path) {
    const options = { createConnection: () => createConnection(path), maxSessionMemory: 100_000 };
    const session = connect('http://localhost', options);
    const headers = { ':method': 'POST', ':path': `${SERVICE}/Prove`, te: 'trailers' };
    function send() {
      const stream = session.request({ ...headers, 'content-type': 'application/grpc' });
      stream.write(headWithId(outline, `porep-1000-${++sector}`));
      return stream.end(message.subarray(outline.rest[0].start));
    }
    async function prove() {
      const { result } = ProveResponse.decode(unframe(Buffer.concat(await send().toArray())));
      assert(proof.equals(result.proof), `A wrong proof. ${result.error_message}`);
    }
    return { send, prove, close: () => session.destroy() };
  }
  return { connectTo, bytes: message.length };
}
