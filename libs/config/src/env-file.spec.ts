import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../../../test/support/temp';
import { currentEnv, readEnvFile } from '.';

function fileWith(text: string, encoding: BufferEncoding = 'utf8') {
  const file = join(tempDir(), '.env');
  writeFileSync(file, text, encoding);
  return file;
}
const dotEnv = (line: string, names = ['A', 'Z']) =>
  currentEnv(names, fileWith(`B=bee\n${line}\nZ="end"\n`));

// Each value is the one that `docker compose config` shows, except that Compose keeps a CR.
it.each([
  ['A=blue#river42', 'blue#river42'],
  ['A=#river', '#river'],
  ['A=blue # a colour', 'blue'],
  ['A="blue # river" # a place', 'blue # river'],
  ['export A = b=c', 'b=c'],
  ['A: b', 'b'],
  ['A=`x`y', '`x`y'],
  ['A=say "hi"\\n', 'say "hi"\\n'],
  ['A="a\\"b\\\\c\\n\\$B\\q"', 'a"b\\c\n$B\\q'],
  ["A='it\\'s $B\\n'", "it's $B\\n"],
  ['A="one\r\n  # two"', 'one\n  # two'],
  ['A=${B}s-$B-${UNSET_HERE:-c}', 'bees-bee-c'],
  ['A=5$ $1', '5$ $1'],
])('reads %j whole', (line, A) => {
  expect(dotEnv(line)).toMatchObject({ A, Z: 'end' });
});

it.each(['A=hunter$two', 'A=hunter$$2', 'A=hunter${2', 'A="hunter"2', 'A="hunter', "A='hunter"])(
  'refuses %j by its name alone, and only to a command that needs it',
  (line) => {
    expect(() => dotEnv(line)).toThrow(/: A, on line 2, (?!.*hunter)/);
    expect(dotEnv(line, ['Z'])).toMatchObject({ Z: 'end' });
  },
);

it('refuses a line that may be the end of a value, and text that is not UTF-8', () => {
  const broken = fileWith('A=hunter\ntwo\n');

  expect(() => currentEnv(undefined, broken)).toThrow(/line 2 is not NAME=value\.$/);
  expect(() => readEnvFile(broken)).toThrow(/line 2 is not NAME=value\.$/);
  expect(() => readEnvFile(fileWith('A=für', 'latin1'))).toThrow('A, on line 1, is not UTF-8');
});

it("leaves a $ in the workers' file for their shell", () => {
  expect(readEnvFile(fileWith('A=run --name "$WORKER_LABEL" $$\nB= # later'))).toEqual({
    A: 'run --name "$WORKER_LABEL" $$',
    B: '',
  });
});
