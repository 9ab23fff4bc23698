import { Reader, Writer } from 'protobufjs';
import { CODE, GrpcError, prefixFor } from './grpc';
import { PROOF_KIND, Submit } from './messages';

/** A message that is too large to hold, such as one in a file. */
export interface Source {
  size: number;
  /** So many bytes from there, or as many as there are. */
  read(position: number, length: number): Promise<Buffer>;
}

export interface Span {
  start: number;
  end: number;
}

/** What is known of a ProveRequest without reading its input. */
export interface Outline extends Pick<Submit, 'request_id' | 'proof_kind' | 'sector_size'> {
  /** Where the fields of `submit` lie, other than the id. */
  rest: Span[];
}

const WIRE = { varint: 0, fixed64: 1, bytes: 2, fixed32: 5 };
const [SUBMIT, REQUEST_ID] = [1, 1];
/** The fields of the outline, with the wire type of each. */
const DESCRIBING = new Map([
  [REQUEST_ID, WIRE.bytes],
  [2, WIRE.varint],
  [3, WIRE.varint],
]);
/** A tag, and a length or a number. */
const LONGEST_HEAD = 20;
const LONGEST_ID = 256;
/** A Snap job has about 25. Each costs a read. */
const MOST_FIELDS = 200;

interface Field extends Span {
  number: number;
  wire: number;
  /** Where its bytes begin, if it has a length. */
  value: number;
}

/** Walks the message's fields. A decoder would need all of it in memory. */
export async function outlineOf(source: Source): Promise<Outline> {
  const submits: Field[] = [];
  for await (const field of fieldsIn(source, { start: 0, end: source.size })) {
    if (field.number === SUBMIT) submits.push(field);
  }
  const [submit] = submits;
  if (submits.length !== 1 || submit?.wire !== WIRE.bytes)
    throw malformed('it must have one submit');

  const rest: Span[] = [];
  let described = Buffer.alloc(0);
  let known = Submit.decode(described);
  for await (const field of fieldsIn(source, { start: submit.value, end: submit.end })) {
    const { number, wire, start, end } = field;
    if (number !== REQUEST_ID) rest.push({ start, end });
    if (!DESCRIBING.has(number)) continue;
    if (DESCRIBING.get(number) !== wire) throw malformed(`field ${number} has the wrong type`);
    if (end - field.value > LONGEST_ID) throw malformed(`request_id is over ${LONGEST_ID} bytes`);
    described = Buffer.concat([described, await source.read(start, end - start)]);
    known = readable(() => Submit.decode(described));
    // It has thousands of fields, and is refused whatever they hold.
    if (known.proof_kind === PROOF_KIND.window_post) break;
  }
  const { request_id, proof_kind, sector_size } = known;
  return { request_id, proof_kind, sector_size, rest };
}

/** The start of the same call under another id. The bytes of `rest` complete it. */
export function headWithId({ rest }: Outline, request_id: string): Buffer {
  const id = Submit.encode({ request_id });
  const length = rest.reduce((total, { start, end }) => total + end - start, id.length);
  const head = Writer.create()
    .uint32((SUBMIT << 3) | WIRE.bytes)
    .uint32(length)
    .finish();
  return Buffer.concat([prefixFor(head.length + length), head, id]);
}

async function* fieldsIn(source: Source, within: Span): AsyncGenerator<Field> {
  for (let start = within.start, count = 1; start < within.end; count++) {
    if (count > MOST_FIELDS) throw malformed(`it has more than ${MOST_FIELDS} fields`);
    const head = await source.read(start, Math.min(LONGEST_HEAD, within.end - start));
    const field = readable(() => fieldAt(start, Reader.create(head)));
    if (field.end > within.end) throw malformed(`field ${field.number} runs past its end`);
    yield field;
    start = field.end;
  }
}

function fieldAt(start: number, reader: Reader): Field {
  const tag = reader.uint32();
  const [number, wire] = [tag >>> 3, tag & 7];
  if (number === 0 || !Object.values(WIRE).includes(wire)) {
    throw new Error(`there is no field at byte ${start}`);
  }
  const length = wire === WIRE.bytes ? reader.uint32() : 0;
  if (wire !== WIRE.bytes) reader.skipType(wire);
  const value = start + reader.pos;
  return { number, wire, start, value, end: value + length };
}

function readable<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw malformed((error as Error).message);
  }
}

const malformed = (why: string) =>
  new GrpcError(CODE.invalid_argument, `The message is not a ProveRequest: ${why}.`);
