import { messageOf, Unavailable } from '@drover/bus';
import { databaseUrl } from '@drover/config';
import { isDamage, ReadModelWriter, setAsideIfDamaged } from '@drover/read-model';
import type { Runtime } from '@drover/runtime';

/** The read model is derived data, so a damaged one is replaced, and a person is only told. */
export async function repair({ config, bus, log }: Runtime): Promise<void> {
  const message = await setAsideIfDamaged(databaseUrl(config));
  if (message === null) return;
  log.warn(message);
  const key = 'read_model:replaced';
  bus.commands.sendInBackground('service.alert', {
    key,
    severity: 'warning',
    message,
    standing: false,
  });
}

/** Damage is left to the active replica. */
export async function checkDatabase({ config }: Runtime): Promise<void> {
  try {
    await (await ReadModelWriter.open(databaseUrl(config))).close();
  } catch (error) {
    if (!isDamage(error)) throw error;
  }
}

/** The database was there at start-up, so a standby that takes over during an outage waits. */
export async function openWriter(runtime: Runtime): Promise<ReadModelWriter> {
  const open = () => ReadModelWriter.open(databaseUrl(runtime.config));
  try {
    return await open().catch(async (error: unknown) => {
      if (!isDamage(error)) throw error;
      await repair(runtime);
      return open();
    });
  } catch (error) {
    throw new Unavailable(messageOf(error));
  }
}
