import { Scenario } from '../../../../libs/fleet/src/testing/scenario';
import { historyOf } from './history';
import { recognise } from './signatures';

it("keeps a URL's secrets out of the evidence, whoever stored the line", () => {
  const scenario = new Scenario();
  scenario.send('worker.register', { caller: { auth: 'join' }, label: 'fetching' });
  const text = 'No space left on device: https://us:hunter2@s3.example/c1?X-Amz-Signature=hunter2';
  const history = historyOf({
    events: scenario.events.slice(-1),
    heartbeats: [],
    logs: [{ src: 'params', text, ts: 0 }],
    rental: null,
    container_log: text,
  });

  const quoted = 'No space left on device: https://[secret]@s3.example/c1?[secret]';
  expect(recognise(history).evidence).toEqual([`container: ${quoted}`, `params: ${quoted}`]);
});
