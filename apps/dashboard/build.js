// Bundles the dashboard into dist/dashboard, or into the folder that is given. `--watch` rebuilds.
const { cpSync } = require('node:fs');
const { join, resolve } = require('node:path');
const { parseArgs } = require('node:util');
const esbuild = require('esbuild');

const { values, positionals } = parseArgs({
  options: { watch: { type: 'boolean' } },
  allowPositionals: true,
});
const outdir = resolve(positionals[0] ?? join(__dirname, '..', '..', 'dist', 'dashboard'));

const options = {
  entryPoints: { app: join(__dirname, 'src', 'main.tsx') },
  outdir,
  tsconfig: join(__dirname, 'tsconfig.json'),
  bundle: true,
  minify: !values.watch,
  format: 'esm',
  target: ['chrome123', 'firefox128', 'safari17.5'],
  logLevel: values.watch ? 'info' : 'warning',
};

async function build() {
  cpSync(join(__dirname, 'public'), outdir, { recursive: true });
  if (values.watch) await (await esbuild.context(options)).watch();
  else await esbuild.build(options);
}

build().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
