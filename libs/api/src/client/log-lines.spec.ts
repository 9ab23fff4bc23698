import { logText } from './log-lines';

it('leaves nothing in a download that drives a terminal or forges a line', () => {
  const text = '\x1b[31mred\x1b[0m\t\x1b]0;title\x07\nnext\u202e';
  expect(logText([{ ts: 0, src: 'cuzk', text }]).split('\n')).toEqual([
    '1970-01-01T00:00:00.000Z [cuzk] red\t\uFFFD]0;title\uFFFD',
    '1970-01-01T00:00:00.000Z [cuzk] next\uFFFD',
    '',
  ]);
});
