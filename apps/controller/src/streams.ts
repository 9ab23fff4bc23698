import { repeat, type Loop, type Runtime } from '@drover/runtime';

const CHECK_EVERY_MS = 2000;

/**
 * Makes the streams again if NATS comes back without them. Standbys do it too, since no replica
 * is active without LEASES. The new log bears a note of the loss, for whichever then takes over.
 */
export function keepStreams({ bus, config, log }: Runtime): Loop {
  let fleet_id: string | undefined;
  return repeat({ what: 'Checking the streams', log, everyMs: () => CHECK_EVERY_MS }, async () => {
    if (fleet_id !== undefined && (await bus.hasAllStreams())) return;
    const loss = { fleet_id, found_at: new Date().toISOString() };
    const made = await bus.createStreams(config.DROVER_NATS_REPLICAS, loss);
    if (made.length > 0) log.error(`NATS had lost ${made.join(', ')}. They begin again, empty.`);
    fleet_id = (await bus.log.fleetId()) ?? fleet_id;
  });
}
