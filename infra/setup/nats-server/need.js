const { say } = require('../progress');

// These start a nats-server of their own, unless DROVER_NATS_URL names one.
const USE_THE_LOG = ['up', 'import', 'backup', 'restore', 'rebuild', 'doctor'];

function needOf(command) {
  if (command === 'demo') return 'required';
  return USE_THE_LOG.includes(command) && !process.env.DROVER_NATS_URL ? 'wanted' : 'unused';
}

/** `need` is 'required', 'wanted' (say how to get it, and carry on) or 'unused'. */
async function provideNatsServer(need, { download = true } = {}) {
  if (need === 'unused') return;
  // Loaded only now, so that `drover status` starts sooner.
  const { ensureNatsServer, findNatsServer } = require('.');
  if (!download) return void (await findNatsServer());
  if (need === 'required') await ensureNatsServer();
  if (need === 'wanted') await ensureNatsServer().catch((error) => say(error.message));
}

module.exports = { needOf, provideNatsServer };
