// npm's `prepare` script. It builds what `npm pack` and an install from a git URL deliver.
const { existsSync } = require('node:fs');
const { prepare } = require('./prepare');
const { inProject } = require('./project');

// Set-up and the image build for themselves after `npm ci`, and --omit=dev leaves no compiler.
const isOnlyInstalling =
  process.env.npm_command === 'ci' ||
  (process.env.npm_command === 'install' && !existsSync(inProject('node_modules', '.bin', 'nest')));

if (!isOnlyInstalling) void prepare({ natsServer: 'unused' });
