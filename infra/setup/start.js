const { prepare } = require('./prepare');
const { inProject } = require('./project');

// These start a nats-server of their own, unless DROVER_NATS_URL names one.
const USE_THE_LOG = ['up', 'import', 'backup', 'restore', 'rebuild', 'doctor'];

function needForNats(command) {
  if (command === 'demo') return 'required';
  return USE_THE_LOG.includes(command) && !process.env.DROVER_NATS_URL ? 'wanted' : 'unused';
}

if (process.argv.length === 2) process.argv.push('demo');

// Drover runs in this very process, so its signals and exit code need no passing on.
prepare({ natsServer: needForNats(process.argv[2]) }).then(() => {
  // npm moved to the checkout, but paths in the arguments start from where the user is.
  process.chdir(process.env.INIT_CWD ?? process.cwd());
  process.argv[1] = inProject('apps', 'cli', 'bin', 'drover.js');
  require(process.argv[1]);
});
