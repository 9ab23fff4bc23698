import fc from 'fast-check';
import { Writer } from 'protobufjs';
import {
  CODE,
  frame,
  GrpcError,
  headWithId,
  outlineOf,
  prefixFor,
  ProveRequest,
  timeoutOf,
  unframe,
  Unframer,
} from '.';

const RUNS = { seed: 10, numRuns: 300 };
const bytes = (maxLength = 300) => fc.uint8Array({ maxLength, size: 'max' }).map(Buffer.from);
const cuts = fc.array(fc.nat(12), { maxLength: 20 });

function unframed(body, sizes, mostBytes = 1000) {
  const unframer = new Unframer(mostBytes);
  let at = 0;
  const parts = [...sizes, Infinity].map((size) => unframer.take(body.subarray(at, (at += size))));
  unframer.end();
  return Buffer.concat(parts);
}

/** What it gives, or the GrpcError that it throws. Any other error fails the test. */
async function outcomeOf(work) {
  try {
    return await work();
  } catch (error) {
    expect(error).toBeInstanceOf(GrpcError);
    return error;
  }
}

describe('framing', () => {
  it('gives the message back, however the stream is cut into chunks', () => {
    const holds = (message, sizes) => expect(unframed(frame(message), sizes)).toEqual(message);
    fc.assert(fc.property(bytes(), cuts, holds), RUNS);
  });

  it('takes a body only if it is exactly one message', () => {
    const body = fc.tuple(fc.nat(2), fc.nat(8), bytes(8), fc.nat(16));
    const holds = async ([flag, length, message, kept], sizes) => {
      const sent = Buffer.concat([prefixFor(length).fill(flag, 0, 1), message]).subarray(0, kept);
      const isOne = flag === 0 && sent.length === 5 + length;
      expect(Buffer.isBuffer(await outcomeOf(() => unframed(sent, sizes)))).toBe(isOne);
    };
    return fc.assert(fc.asyncProperty(body, cuts, holds), RUNS);
  });

  it('refuses a message past the limit by its first five bytes', async () => {
    expect(await outcomeOf(() => new Unframer(1000).take(prefixFor(1001)))).toMatchObject({
      code: CODE.resource_exhausted,
      message: 'The message has 1001 bytes, and the limit is 1000.',
    });
  });

  it.each([
    ['2H', 7_200_000],
    ['1799994m', 1_799_994],
    ['5000000u', 5000],
    [undefined, null],
  ])('reads the timeout %s', (header, ms) => expect(timeoutOf(header)).toBe(ms));

  it.each(['', '5', '-1S', '123456789S', '1s'])('refuses the timeout %j', (header) =>
    expect(() => timeoutOf(header)).toThrow('malformed'),
  );
});

describe('the outline of a call', () => {
  const sourceOf = (message) => ({
    size: message.length,
    bytesRead: 0,
    async read(position, length) {
      this.bytesRead += length;
      return Buffer.from(message.subarray(position, position + length));
    },
  });
  const submits = fc.record({
    request_id: fc.string({ unit: 'grapheme', maxLength: 12 }),
    proof_kind: fc.constantFrom(1, 2),
    sector_size: fc.constantFrom(0, 2 ** 35),
    vanilla_proof: bytes(),
    vanilla_proofs: fc.array(bytes(20), { maxLength: 16 }),
  });

  async function renamed(message, id) {
    const outline = await outlineOf(sourceOf(message));
    const rest = outline.rest.map(({ start, end }) => message.subarray(start, end));
    return unframe(Buffer.concat([headWithId(outline, id), ...rest]));
  }

  it('agrees with the decoder, and under a new id the call is otherwise the same', () => {
    const holds = async (submit) => {
      const message = ProveRequest.encode({ submit });
      const { request_id, proof_kind, sector_size } = submit;
      const outline = await outlineOf(sourceOf(message));
      expect(outline).toMatchObject({ request_id, proof_kind, sector_size });
      const wanted = ProveRequest.encode({ submit: { ...submit, request_id: 'loan' } });
      expect(await renamed(message, 'loan')).toEqual(wanted);
    };
    return fc.assert(fc.asyncProperty(submits, holds), RUNS);
  });

  it('passes on fields that Drover does not know', async () => {
    const withId = (id) =>
      Writer.create()
        .uint32(10)
        .fork()
        .uint32(10)
        .string(id)
        .uint32(99 << 3)
        .uint64(7)
        .ldelim()
        .finish();
    expect(await renamed(withId('curio'), 'loan')).toEqual(withId('loan'));
  });

  it('reads next to nothing of a large input', async () => {
    const submit = { request_id: 'porep-1', proof_kind: 1, vanilla_proof: Buffer.alloc(5e6) };
    const source = sourceOf(ProveRequest.encode({ submit }));
    await outlineOf(source);
    expect(source.bytesRead).toBeLessThan(200);
  });

  it('of damaged bytes is INVALID_ARGUMENT, or lies within them', () => {
    const damage = fc.array(fc.tuple(fc.nat(40), fc.nat(255)), { minLength: 1, maxLength: 4 });
    const holds = async (submit, changes, cutOff) => {
      const whole = Buffer.from(ProveRequest.encode({ submit }));
      for (const [at, value] of changes) whole[at] = value;
      const message = whole.subarray(0, whole.length - cutOff);
      const { code, rest = [] } = await outcomeOf(() => outlineOf(sourceOf(message)));
      expect([CODE.invalid_argument, undefined]).toContain(code);
      expect(rest.filter(({ start, end }) => start >= end || end > message.length)).toEqual([]);
    };
    return fc.assert(fc.asyncProperty(submits, damage, fc.constantFrom(0, 0, 1), holds), RUNS);
  });

  it.each([
    [{ request_id: 'x'.repeat(257) }, 'request_id is over 256 bytes'],
    [{ proof_kind: 2, vanilla_proofs: Array(300).fill(Buffer.of(1)) }, 'more than 200 fields'],
  ])('names the cause of a refusal %#', (submit, cause) =>
    expect(outlineOf(sourceOf(ProveRequest.encode({ submit })))).rejects.toThrow(cause),
  );
});
