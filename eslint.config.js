const js = require('@eslint/js');
const jest = require('eslint-plugin-jest');
const reactHooks = require('eslint-plugin-react-hooks');
const globals = require('globals');
const ts = require('typescript-eslint');

const APPS =
  'gateway controller projector notifier provisioner demand dispatcher agent simulator'.split(' ');
const TESTS = ['**/*.spec.ts', '**/testing/**', 'test/**'];

const noReachingIn = {
  regex: '(^|/)(apps|libs)/|^(\\.\\./)+[\\w-]+/src(/|$)',
  message: 'Import another part by its @drover alias.',
};
const noApps = {
  group: APPS.map((app) => `@drover/${app}`),
  message: 'Only the cli composes apps. Services meet on NATS and in the read model.',
};
const noNats = { regex: '^nats(/|$)', message: 'Only libs/bus speaks to the nats package.' };
const noSqlite = { regex: '^sqlite3$', message: 'Only libs/read-model speaks to sqlite3.' };
const inBrowser = {
  regex: '^node:|^@drover/(?!api$|fleet$|marketplace/language$)',
  message: 'The dashboard runs in a browser, and knows Drover by its API.',
};
const pure = {
  regex: '^(?!\\.|zod$|immutable$|@drover/marketplace/language$)',
  message: 'The rules are pure: they import no other part, no framework and no I/O.',
};

const restrictImports = (files, ...patterns) => ({
  files,
  ignores: TESTS,
  rules: { 'no-restricted-imports': ['error', { patterns: [noReachingIn, ...patterns] }] },
});

module.exports = ts.config(
  { ignores: ['dist', '.tools', 'coverage'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['**/*.ts', '**/*.tsx'],
    ignores: TESTS,
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: __dirname } },
    rules: {
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      // Nest declares its plain option objects as classes.
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  restrictImports(['apps/**', 'libs/**'], noApps, noNats, noSqlite),
  restrictImports(['apps/cli/**'], noNats, noSqlite),
  restrictImports(['libs/bus/**'], noApps, noSqlite),
  restrictImports(['libs/read-model/**'], noApps, noNats),
  restrictImports(['libs/fleet/**'], pure),
  restrictImports(['libs/marketplace/src/vast/{language.ts,status.ts,filter/**}'], {
    ...pure,
    regex: '^(?!\\./|fastest-levenshtein$)',
  }),
  restrictImports(['libs/dispatch/**', 'libs/planner/**'], {
    ...pure,
    regex: '^(?!\\.|immutable$|@drover/fleet$)',
  }),
  {
    files: ['libs/fleet/**', 'libs/planner/**', 'libs/dispatch/**', 'libs/backtest/**'],
    ignores: TESTS,
    rules: {
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now', message: 'Time is passed in.' },
        { object: 'Math', property: 'random', message: 'Randomness is passed in.' },
      ],
    },
  },
  restrictImports(['apps/dashboard/src/**'], inBrowser),
  {
    files: ['apps/dashboard/src/**'],
    plugins: { 'react-hooks': reactHooks },
    rules: {
      'react-hooks/rules-of-hooks': 'error',
      'react-hooks/exhaustive-deps': 'error',
      'no-restricted-syntax': [
        'error',
        {
          selector: ':matches(Identifier, JSXIdentifier)[name=/(inner|outer|Adjacent)HTML$/i]',
          message: 'Labels, notes, logs and model output are untrusted, and stay text.',
        },
      ],
    },
  },
  {
    files: TESTS.map((pattern) => [pattern, '**/*.ts']),
    extends: [ts.configs.recommended, jest.configs['flat/recommended']],
    rules: {
      'jest/expect-expect': [
        'error',
        { assertFunctionNames: ['expect', 'expect*', 'fc.assert', '**.then*'] },
      ],
    },
  },
);
