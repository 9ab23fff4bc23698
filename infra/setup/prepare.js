const { build } = require('./build');
const { installDependencies } = require('./dependencies');
const { provideNatsServer } = require('./nats-server/need');
const { say } = require('./progress');
const { inProject } = require('./project');

/** Does whatever set-up is still to do, silently if there is none, and exits if it cannot. */
exports.prepare = async function prepare({ natsServer }) {
  try {
    checkRuntime();
    await installDependencies();
    await build();
    await provideNatsServer(natsServer);
  } catch (error) {
    say(error.message);
    process.exit(1);
  }
};

function checkRuntime() {
  const oldest = require(inProject('package.json')).engines.node.replace('>=', '');
  const { node } = process.versions;
  if (node.localeCompare(oldest, 'en', { numeric: true }) < 0) {
    throw new Error(`Drover needs Node.js ${oldest} or later, and this is ${node}.`);
  }
  if (process.platform === 'win32') {
    throw new Error('Drover runs on Linux and macOS. On Windows, use WSL.');
  }
}
