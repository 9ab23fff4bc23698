import { access, constants, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';

/** The same for every name of one file. Null for a device or a pipe, which can be shared. */
async function identityOf(file: string): Promise<string | null> {
  const found = await stat(file, { bigint: true }).catch(() => null);
  if (found) return found.isFile() ? `${found.dev}:${found.ino}` : null;
  return join(await realpath(dirname(file)).catch(() => dirname(file)), basename(file));
}

const WHY: Record<string, string> = {
  ENOENT: 'its folder does not exist',
  ENOTDIR: 'part of its path is not a folder',
  EACCES: 'permission is denied',
  EROFS: 'its disk is read-only',
};

async function writeProblem(file: string): Promise<string | null> {
  if (file === '') return 'the name is empty';
  try {
    const found = await stat(file).catch((error: unknown) => {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    });
    if (file.endsWith('/') || found?.isDirectory()) return 'it is a folder';
    await access(found ? file : dirname(file), constants.W_OK);
    return null;
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    return WHY[code] ?? message;
  }
}

/** Throws, before a long run, if an option's file cannot be written or would overwrite another. */
export async function checkOutputs(
  files: Record<string, string | undefined>,
  trace: string | undefined,
): Promise<void> {
  const taken = new Map<string | null, string>();
  if (trace) taken.set(await identityOf(trace), `the trace ${trace}`);
  for (const [option, file] of Object.entries(files)) {
    if (file === undefined) continue;
    const problem = await writeProblem(file);
    if (problem) throw new Error(`${option} cannot write "${file}": ${problem}.`);
    const identity = await identityOf(file);
    const other = identity && taken.get(identity);
    if (other) throw new Error(`${option} would overwrite ${other}. Name another file to write.`);
    taken.set(identity, `the file of ${option}`);
  }
}
