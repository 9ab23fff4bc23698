import { isListening } from './ports';
import { startNats } from './nats';
import { query, startPostgres } from './postgres';
import { describeWith } from './programs';

describeWith('nats-server')('the throw-away nats-server', () => {
  it('can be killed and restarted on its port', async () => {
    const nats = await startNats();
    await nats.kill();
    expect(await isListening(nats.port)).toBe(false);
    await nats.restart();
    expect(await isListening(nats.port)).toBe(true);
    await nats.stop();
  });
});

describeWith('postgres')('the throw-away PostgreSQL', () => {
  it('gives separate databases that survive a restart', async () => {
    const postgres = await startPostgres();
    const [first, second] = [await postgres.createDatabase(), await postgres.createDatabase()];
    await query(first, 'CREATE TABLE kept AS SELECT 7 AS n');
    await postgres.restart();
    expect(await query(first, 'SELECT n FROM kept')).toEqual([{ n: 7 }]);
    await expect(query(second, 'SELECT n FROM kept')).rejects.toThrow('does not exist');
    await postgres.stop();
    expect(await isListening(postgres.port)).toBe(false);
  });
});
