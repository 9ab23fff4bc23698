// npm's `prepare` script. It builds what `npm pack` and an install from a git URL deliver.
const { existsSync } = require('node:fs');
const { prepare } = require('./prepare');
const { inProject } = require('./project');

const { npm_command: command, NODE_ENV } = process.env;

// This is how npm shows --omit=dev to a script. Such an install has asked for no compiler.
const omitsCompiler =
  command === 'install' &&
  NODE_ENV === 'production' &&
  !existsSync(inProject('node_modules', '.bin', 'nest'));

// After `npm ci`, set-up and the image build for themselves.
if (command !== 'ci' && !omitsCompiler) void prepare({ natsServer: 'unused' });
