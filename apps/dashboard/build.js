// Bundles the dashboard into dist/dashboard. With `--watch`, again on each change.
const { cpSync } = require('node:fs');
const { join } = require('node:path');
const esbuild = require('esbuild');
const { englishOnly } = require('../../infra/setup/english-only');

const watch = process.argv.includes('--watch');
const outdir = join(__dirname, '..', '..', 'dist', 'dashboard');

const options = {
  entryPoints: { app: join(__dirname, 'src', 'main.tsx') },
  outdir,
  tsconfig: join(__dirname, 'tsconfig.json'),
  bundle: true,
  plugins: [englishOnly],
  minify: !watch,
  format: 'esm',
  target: ['chrome123', 'firefox128', 'safari17.5'],
  logLevel: watch ? 'info' : 'warning',
};

async function build() {
  cpSync(join(__dirname, 'public'), outdir, { recursive: true });
  if (watch) await (await esbuild.context(options)).watch();
  else await esbuild.build(options);
}

build().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
