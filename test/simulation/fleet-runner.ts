import { simulate } from './simulate';

// A child of `npm run simulate`: it is sent seeds, and answers each with how that fleet did.
process.on('message', async (seed: number) => {
  const before = process.cpuUsage();
  const { checker, tally, controller } = await simulate(seed);
  const { user, system } = process.cpuUsage(before);
  process.send({
    failure: checker.failure,
    tally: { ...tally, events: controller.log.length },
    cpu_s: (user + system) / 1e6,
  });
});
