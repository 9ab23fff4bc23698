// Replaces the compiled index of the operator's commands with a bundle of them. They work without
// it, but then spend half of their time loading two hundred files.
const { join } = require('node:path');
const esbuild = require('esbuild');
const { englishOnly } = require('../../infra/setup/english-only');
const { inProject } = require('../../infra/setup/project');

const folder = join('apps', 'cli', 'src', 'commands', 'operate');

esbuild
  .build({
    entryPoints: [inProject(folder, 'index.ts')],
    outfile: inProject('dist', folder, 'index.js'),
    bundle: true,
    platform: 'node',
    target: 'node20',
    // The program that these commands join must come from the same copy.
    // The others are large, and only a proxy or a file of settings needs them.
    external: ['commander', 'undici', 'yaml'],
    plugins: [englishOnly],
    sourcemap: true,
    logLevel: 'warning',
  })
  .catch(() => (process.exitCode = 1));
