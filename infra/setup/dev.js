// Runs the demo from the sources. Node restarts it when one of them changes, and esbuild bundles
// the dashboard again when one of its own does.
const { spawn } = require('node:child_process');
const { forgetBuild } = require('./build');
const { prepare } = require('./prepare');

const WATCHERS = [
  ['apps/dashboard/build.js', '--watch'],
  ['--watch', '-r', './test/support/typescript.js', 'apps/cli/src/main.ts', 'demo'],
];

prepare({ natsServer: 'required' }).then(() => {
  // The watched dashboard is not minified, so the next set-up must replace it.
  forgetBuild();
  // With one token for every restart, the browser stays signed in.
  const env = { DROVER_ADMIN_TOKEN: 'demo-admin', ...process.env };
  const watchers = WATCHERS.map((args) => spawn(process.execPath, args, { env, stdio: 'inherit' }));
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.on(signal, () => watchers.forEach((watcher) => watcher.kill()));
  }
});
