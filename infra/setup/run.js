const { spawn } = require('node:child_process');
const { basename } = require('node:path');
const { inProject } = require('./project');

const LINES_SHOWN_ON_FAILURE = 30;

/** Runs a program quietly. Resolves to all that it printed, or rejects with the end of that. */
exports.run = function run(program, args, { onOutput, ...options } = {}) {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, {
      cwd: inProject(),
      stdio: ['ignore', 'pipe', 'pipe'],
      ...options,
    });
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => {
        output += text;
        onOutput?.(text);
      });
    }
    child.on('error', (error) => {
      reject(error.code === 'ENOENT' ? new Error(`${program} is not installed`) : error);
    });
    child.on('close', (code) => {
      const tail = output.trim().split('\n').slice(-LINES_SHOWN_ON_FAILURE).join('\n');
      if (code === 0) resolve(output);
      else reject(new Error(`${basename(program)} failed:\n${tail}`));
    });
  });
};
