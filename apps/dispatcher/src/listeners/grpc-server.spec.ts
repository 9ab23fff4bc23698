import { CODE, GrpcError, SERVICE } from '@drover/cuzk';
import { once } from 'node:events';
import { connect } from 'node:http2';
import { eventually } from '../../../../test/support/eventually';
import { grpcServer } from './grpc-server';

it('frees the stream of a call that is refused in mid-message', async () => {
  let served;
  async function Prove({ stream }) {
    await stream[Symbol.asyncIterator]().next();
    await eventually(() => expect(served.readableLength).toBeGreaterThan(0));
    throw new GrpcError(CODE.resource_exhausted, 'No room.');
  }
  const server = grpcServer({ Prove }, console).listen(0, '127.0.0.1');
  server.on('stream', (stream) => (served = stream));
  await once(server, 'listening');
  const session = connect(`http://127.0.0.1:${server.address().port}`);
  try {
    const headers = { ':method': 'POST', 'content-type': 'application/grpc' };
    const call = session.request({ ...headers, ':path': `${SERVICE}/Prove` });
    call.resume().write(Buffer.alloc(2e6));
    expect(await once(call, 'response')).toContainEqual(
      expect.objectContaining({ 'grpc-message': 'No room.' }),
    );
    await eventually(() => expect(served.destroyed).toBe(true));
  } finally {
    session.destroy();
    server.close();
  }
});
