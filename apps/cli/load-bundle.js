// The build puts this in place of the operator's commands. It loads their bundle with V8's cache
// of its bytecode, which Node 20 cannot do by itself. Another version of Node ignores the cache.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

const filename = join(__dirname, 'bundle.js');
const script = new Script(`(module, require) => {${readFileSync(filename, 'utf8')}\n}`, {
  filename,
  cachedData: readFileSync(join(__dirname, 'bundle.cache')),
});
script.runInThisContext()(module, require);
// For the build, which makes the cache from it.
module.script = script;
