// What apps/cli/build.js bundles.
export { actionsCommand } from './actions';
export { alertsCommand } from './alerts';
export { askCommand, instructionsCommand } from './ask';
export { banCommand, unbanCommand } from './bans';
export { bidCommand } from './bid';
export { configCommand } from './config';
export { confirmCommand } from './confirm';
export { costsCommand } from './costs';
export { drainCommand } from './drain';
export { eventsCommand } from './events';
export { holdCommand } from './hold';
export { jobsCommand } from './jobs';
export { killCommand } from './kill';
export { logsCommand } from './logs';
export { notesCommand } from './notes';
export { launchCommand, offersCommand } from './offers';
export { statusCommand } from './status';
export { diagnoseCommand, whyCommand } from './why';
