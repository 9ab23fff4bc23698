const { createHash } = require('node:crypto');
const { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { step } = require('./progress');
const { inProject } = require('./project');
const { run } = require('./run');

const SOURCE_FOLDERS = ['apps', 'libs'];
const SETTINGS = ['package-lock.json', 'tsconfig.json', 'nest-cli.json', '.swcrc'];
const NOT_BUILT = /^(node_modules|dist|testing)$|\.spec\.ts$/;
const BUNDLERS = ['apps/cli/build.js', 'apps/dashboard/build.js'];
const STAMP = inProject('dist', '.sources');

exports.build = async function build() {
  const sources = fingerprint([...SETTINGS, ...SOURCE_FOLDERS.flatMap(filesUnder)]);
  if (existsSync(STAMP) && readFileSync(STAMP, 'utf8') === sources) return;

  await step('Building', async () => {
    // Otherwise what was built from a deleted source would live on.
    rmSync(inProject('dist'), { recursive: true, force: true });
    await run(inProject('node_modules', '.bin', 'nest'), ['build']);
    for (const bundler of BUNDLERS) {
      if (existsSync(inProject(bundler))) await run(process.execPath, [bundler]);
    }
    writeFileSync(STAMP, sources);
  });
};

exports.forgetBuild = () => rmSync(STAMP);

function filesUnder(folder) {
  return readdirSync(inProject(folder), { withFileTypes: true })
    .filter((entry) => !NOT_BUILT.test(entry.name) && !entry.isSymbolicLink())
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? filesUnder(path) : [path];
    });
}

function fingerprint(files) {
  const hash = createHash('sha256');
  for (const file of files.sort()) hash.update(`${file}\0`).update(readFileSync(inProject(file)));
  return hash.digest('hex');
}
