import { checkpointAfter } from '@drover/bus';
import type { ReadModel, ReadModelWriter } from '..';

/** Events as the log would hand them over. */
export const asLog = (events) =>
  events.map((event, index) => ({
    specversion: '1.0',
    id: `event-${index + 1}`,
    source: 'drover/controller',
    datacontenttype: 'application/json',
    ...event,
    seq: index + 1,
  }));

export async function writeAll(writer: ReadModelWriter, events, batch = Infinity) {
  let from = await writer.resume();
  for (let start = 0; start < events.length; start += batch) {
    const some = events.slice(start, start + batch);
    const to = checkpointAfter(some);
    await writer.write({ from, to, events: some }, ({ reason }) =>
      Promise.reject(new Error(reason)),
    );
    from = to;
  }
}

export async function allInstances({ instances }: Pick<ReadModel, 'instances'>, period = {}) {
  const records = [];
  for await (const page of instances.scan(period)) records.push(...page);
  return records;
}

/** All that a read model can be asked, to compare one with another. */
export const everythingIn = async (model: ReadModel) => ({
  checkpoint: await model.checkpoint(),
  overview: await model.overview(),
  instances: await allInstances(model),
  machines: await model.machines(),
  bans: await model.bans(),
  notes: await model.notes(),
  open_alerts: await model.openAlerts(),
  cleared_alerts: await model.clearedAlerts(),
  actions: await model.actions(),
  instructions: await model.instructions(),
});
