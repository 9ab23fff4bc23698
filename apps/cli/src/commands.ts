import type { Command } from 'commander';

type Load = () => Promise<Command | Command[]>;

/** Every command, in the order of the help. Names that share a loader come from one module. */
export const COMMANDS = new Map<string, Load>([
  ['demo', async () => (await import('./run/demo.js')).demoCommand()],
  ['up', async () => (await import('./run/up.js')).upCommand()],
  ['serve', async () => (await import('./run/serve.js')).serveCommand()],
  ['import', async () => (await import('./import/command.js')).importCommand()],
  ['backup', async () => (await import('./data/commands.js')).backupCommand()],
  ['restore', async () => (await import('./data/commands.js')).restoreCommand()],
  ['rebuild', async () => (await import('./data/commands.js')).rebuildCommand()],
  ['backtest', async () => (await import('./backtest/command.js')).backtestCommand()],
]);
