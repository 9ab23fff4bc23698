const { existsSync, lstatSync, readFileSync } = require('node:fs');
const { say, step } = require('./progress');
const { inProject } = require('./project');
const { run } = require('./run');

// With the scripts in the foreground, we can see when sqlite3 starts to compile.
const NPM_CI = ['ci', '--include=dev', '--foreground-scripts', '--no-audit', '--no-fund'];
// SQLite is one huge file, which takes far longer to compile at the usual -O3.
const QUICK_COMPILE = { JOBS: 'max', CFLAGS: '-O1', CXXFLAGS: '-O1' };
// A global install of this package hands these down, and `npm ci` would fail on them.
const NOT_GLOBAL = { npm_config_global: 'false', npm_config_allow_scripts: undefined };
// npm's own clone of a git URL is only built, packed and deleted, so it needs no SQLite.
const ONLY_TO_BUILD = process.env._PACOTE_NO_PREPARE_ ? ['--ignore-scripts'] : [];

exports.installDependencies = async function installDependencies() {
  if (isLinked() || matchesLockfile()) return;

  let compiling = false;
  function watchForCompiler(text) {
    if (compiling || !/^(gyp info|make: Entering)/m.test(text)) return;
    compiling = true;
    say('  sqlite3 has no binary yet, so it is compiling: about a minute, once.');
  }

  // The binary that sqlite3 would download has no digest. The lockfile has one for its source.
  const fromSource = (await canCompile()) && { npm_config_build_from_source: 'sqlite3' };
  await step('Installing dependencies', () =>
    run('npm', [...NPM_CI, ...ONLY_TO_BUILD, '--loglevel=warn'], {
      env: { ...QUICK_COMPILE, ...process.env, ...NOT_GLOBAL, ...fromSource },
      onOutput: watchForCompiler,
    }).catch((error) => {
      if (compiling) error.message += '\nCompiling sqlite3 needs python3, make and a C++ compiler.';
      throw error;
    }),
  );
};

const canCompile = () =>
  Promise.all(['python3', 'make', 'c++'].map((tool) => run(tool, ['--version']))).then(
    () => true,
    () => false,
  );

// `npm ci` would empty the folder behind a link, which other checkouts may be using.
function isLinked() {
  return lstatSync(inProject('node_modules'), { throwIfNoEntry: false })?.isSymbolicLink();
}

// npm writes its own record last, so an interrupted install has none, and one made by hand counts.
function matchesLockfile() {
  const record = inProject('node_modules', '.package-lock.json');
  if (!existsSync(record)) return false;
  const installed = packagesIn(record);
  return Object.entries(packagesIn(inProject('package-lock.json'))).every(
    ([path, { version, optional }]) =>
      path in installed ? installed[path].version === version : path === '' || optional,
  );
}

function packagesIn(lockfile) {
  return JSON.parse(readFileSync(lockfile, 'utf8')).packages;
}
