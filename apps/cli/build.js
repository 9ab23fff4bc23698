// Replaces the compiled index of the operator's commands with a bundle of them. They work without
// it, but then spend most of their time loading and compiling two hundred files.
const { copyFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const esbuild = require('esbuild');
const { englishOnly } = require('../../infra/setup/english-only');
const { inProject } = require('../../infra/setup/project');

const folder = join('apps', 'cli', 'src', 'commands', 'operate');
const built = (name) => inProject('dist', folder, name);

async function build() {
  await esbuild.build({
    entryPoints: [inProject(folder, 'index.ts')],
    outfile: built('bundle.js'),
    bundle: true,
    platform: 'node',
    target: 'node20',
    // A cached script cannot use `import()`.
    supported: { 'dynamic-import': false },
    // The program that these commands join must come from the same copy.
    // The others are large, and a command seldom needs more than a part of them.
    external: ['commander', 'undici', 'whatwg-encoding', 'yaml'],
    plugins: [englishOnly],
    sourcemap: true,
    logLevel: 'warning',
  });
  copyFileSync(join(__dirname, 'load-bundle.js'), built('index.js'));

  // The cache holds the functions that have run, so the bundle is loaded before it is made.
  writeFileSync(built('bundle.cache'), '');
  require(built('index.js'));
  writeFileSync(built('bundle.cache'), require.cache[built('index.js')].script.createCachedData());
}

build().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
