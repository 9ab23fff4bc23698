// What apps/cli/build.js bundles.
export { actionsCommand } from './actions';
export { alertsCommand } from './alerts';
export { askCommand, instructionsCommand } from './ask';
export { banCommand, unbanCommand } from './bans';
export { configCommand } from './config';
export { costsCommand } from './costs';
export { eventsCommand } from './events';
export { jobsCommand } from './jobs';
export { killCommand } from './kill';
export { logsCommand } from './logs';
export { notesCommand } from './notes';
export { launchCommand, offersCommand } from './offers';
export { statusCommand } from './status';
export { drainCommand, holdCommand } from './steer';
export { diagnoseCommand, whyCommand } from './why';
export { confirmCommand } from './unfreeze';
