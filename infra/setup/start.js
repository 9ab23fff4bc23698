const { needOf } = require('./nats-server/need');
const { prepare } = require('./prepare');
const { inProject } = require('./project');

if (process.argv.length === 2) process.argv.push('demo');

// Drover runs in this very process, so its signals and exit code need no passing on.
prepare({ natsServer: needOf(process.argv[2]) }).then(() => {
  // npm moved to the checkout, but paths in the arguments start from where the user is.
  process.chdir(process.env.INIT_CWD ?? process.cwd());
  process.argv[1] = inProject('apps', 'cli', 'bin', 'drover.js');
  require(process.argv[1]);
});
