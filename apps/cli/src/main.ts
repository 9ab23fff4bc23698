import { Command } from 'commander';
import { COMMANDS, HIDDEN } from './commands';

async function main(): Promise<void> {
  const program = new Command('drover').description(
    'Keeps a fleet of GPUs rented on vast.ai the right size for a proof queue',
  );

  // What Drover and its nats-server write is their user's alone. A backtest's report is for sharing.
  if (process.argv[2] !== 'backtest') process.umask(0o077);

  // Only the command that is run gets loaded: the services take a second, a status should not.
  const wanted = COMMANDS.get(process.argv[2] ?? '');
  if (!wanted) program.version((await import('@drover/config')).packageVersion());
  for (const load of wanted ? [wanted] : COMMANDS.values()) {
    const command = await load();
    program.addCommand(command, { hidden: HIDDEN.includes(command.name()) });
  }
  await program.parseAsync();
}

main().catch((error: unknown) => {
  const debugging = process.env.DROVER_LOG_LEVEL === 'debug';
  const message = error instanceof Error ? (debugging && error.stack) || error.message : error;
  process.stderr.write(`drover: ${String(message)}\n`, () => process.exit(1));
});
