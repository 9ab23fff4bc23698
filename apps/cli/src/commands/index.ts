import type { Command } from 'commander';

type Load = () => Promise<Command>;

const operate = () => import('./operate/index.js');

/** Every command, in the order of the help. */
export const COMMANDS = new Map<string, Load>([
  ['demo', async () => (await import('./run/demo.js')).demoCommand()],
  ['up', async () => (await import('./run/up.js')).upCommand()],
  ['serve', async () => (await import('./run/serve.js')).serveCommand()],
  ['status', async () => (await operate()).statusCommand()],
  ['jobs', async () => (await operate()).jobsCommand()],
  ['events', async () => (await operate()).eventsCommand()],
  ['why', async () => (await operate()).whyCommand()],
  ['logs', async () => (await operate()).logsCommand()],
  ['diagnose', async () => (await operate()).diagnoseCommand()],
  ['costs', async () => (await operate()).costsCommand()],
  ['offers', async () => (await operate()).offersCommand()],
  ['launch', async () => (await operate()).launchCommand()],
  ['bid', async () => (await operate()).bidCommand()],
  ['drain', async () => (await operate()).drainCommand()],
  ['kill', async () => (await operate()).killCommand()],
  ['hold', async () => (await operate()).holdCommand()],
  ['ban', async () => (await operate()).banCommand()],
  ['unban', async () => (await operate()).unbanCommand()],
  ['notes', async () => (await operate()).notesCommand()],
  ['config', async () => (await operate()).configCommand()],
  ['rollout', async () => (await operate()).rolloutCommand()],
  ['tokens', async () => (await operate()).tokensCommand()],
  ['alerts', async () => (await operate()).alertsCommand()],
  ['actions', async () => (await operate()).actionsCommand()],
  ['ask', async () => (await operate()).askCommand()],
  ['instructions', async () => (await operate()).instructionsCommand()],
  ['confirm', async () => (await operate()).confirmCommand()],
  ['doctor', async () => (await import('./doctor.js')).doctorCommand()],
  ['agent', async () => (await import('./agent.js')).agentCommand()],
  ['mcp', async () => (await import('./mcp.js')).mcpCommand()],
  ['import', async () => (await import('./import.js')).importCommand()],
  ['backup', async () => (await import('./data.js')).backupCommand()],
  ['restore', async () => (await import('./data.js')).restoreCommand()],
  ['rebuild', async () => (await import('./data.js')).rebuildCommand()],
  ['simulate', async () => (await import('./run/simulate.js')).simulateCommand()],
  ['backtest', async () => (await import('./backtest.js')).backtestCommand()],
]);

/** For docker-compose.yml, and not for people. */
export const HIDDEN = ['simulate'];
