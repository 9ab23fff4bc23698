import { Command } from 'commander';
import { exitOnBrokenPipe, print, printJson, printStderr, type Line } from './output';

export const EXIT = {
  failed: 1,
  usage: 2,
  unreachable: 3,
  unauthorized: 4,
  not_found: 5,
  refused: 6,
  not_confirmed: 7,
} as const;

/** Ends a command with one line, and an exit code that a script can tell from the others. */
export class Failure extends Error {
  constructor(
    readonly kind: keyof typeof EXIT,
    message: string,
  ) {
    super(message);
  }
}

export interface JsonOption {
  json?: boolean;
}

/** What a command found or did, for a program and for a person. */
export interface Result {
  json: unknown;
  text: Line[];
}

/** A command with `--json`, and examples in its help. */
export const command = (name: string, description: string, ...examples: string[]): Command =>
  new Command(name)
    .description(description)
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      ['', 'Examples:', ...examples.map((args) => `  drover ${args}`)].join('\n'),
    )
    .showHelpAfterError('Add --help for the usage and an example.')
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : EXIT.usage));

/** Wraps a command's work: prints its result, or one line on why there is none. */
export const action = <Args extends unknown[]>(
  work: (...args: Args) => Promise<Result | undefined>,
) =>
  async function (this: Command, ...args: Args): Promise<void> {
    exitOnBrokenPipe();
    try {
      const result = await work(...args);
      if (!result) return;
      if (this.optsWithGlobals<JsonOption>().json) printJson(result.json);
      else print(result.text);
    } catch (error) {
      printStderr(`drover: ${(error as Error).message}`);
      process.exitCode = EXIT[error instanceof Failure ? error.kind : 'failed'];
    }
  };
