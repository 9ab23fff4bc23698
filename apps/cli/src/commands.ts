import type { Command } from 'commander';

type Load = () => Promise<Command | Command[]>;

/** Every command, in the order of the help. Names that share a loader come from one module. */
export const COMMANDS = new Map<string, Load>([
  ['demo', async () => (await import('./run/demo.js')).demoCommand()],
  ['up', async () => (await import('./run/up.js')).upCommand()],
  ['serve', async () => (await import('./run/serve.js')).serveCommand()],
  ['status', async () => (await import('./operate/status.js')).statusCommand()],
  ['events', async () => (await import('./operate/events.js')).eventsCommand()],
  ['why', async () => (await import('./operate/why.js')).whyCommand()],
  ['logs', async () => (await import('./operate/logs.js')).logsCommand()],
  ['diagnose', async () => (await import('./operate/why.js')).diagnoseCommand()],
  ['costs', async () => (await import('./operate/costs.js')).costsCommand()],
  ['offers', async () => (await import('./operate/offers.js')).offersCommand()],
  ['launch', async () => (await import('./operate/offers.js')).launchCommand()],
  ['drain', async () => (await import('./operate/steer.js')).drainCommand()],
  ['kill', async () => (await import('./operate/kill.js')).killCommand()],
  ['hold', async () => (await import('./operate/steer.js')).holdCommand()],
  ['ban', async () => (await import('./operate/bans.js')).banCommand()],
  ['unban', async () => (await import('./operate/bans.js')).unbanCommand()],
  ['notes', async () => (await import('./operate/notes.js')).notesCommand()],
  ['config', async () => (await import('./operate/config.js')).configCommand()],
  ['alerts', async () => (await import('./operate/alerts.js')).alertsCommand()],
  ['actions', async () => (await import('./operate/actions.js')).actionsCommand()],
  ['ask', async () => (await import('./operate/ask.js')).askCommand()],
  ['instructions', async () => (await import('./operate/ask.js')).instructionsCommand()],
  ['confirm', async () => (await import('./operate/steer.js')).confirmCommand()],
  ['doctor', async () => (await import('./doctor/command.js')).doctorCommand()],
  ['agent', async () => (await import('./agent-check/command.js')).agentCommand()],
  ['import', async () => (await import('./import/command.js')).importCommand()],
  ['backup', async () => (await import('./data/commands.js')).backupCommand()],
  ['restore', async () => (await import('./data/commands.js')).restoreCommand()],
  ['rebuild', async () => (await import('./data/commands.js')).rebuildCommand()],
  ['simulate', async () => (await import('./run/simulate.js')).simulateCommand()],
  ['backtest', async () => (await import('./backtest/command.js')).backtestCommand()],
]);

/** For docker-compose.yml, and not for people. */
export const HIDDEN = ['simulate'];
