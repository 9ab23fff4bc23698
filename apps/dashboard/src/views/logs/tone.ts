export function toneOf(text: string): 'bad' | 'warn' | undefined {
  if (/\b(ERROR|FATAL|error:|panicked)/.test(text)) return 'bad';
  return /\bWARN|^warn:/.test(text) ? 'warn' : undefined;
}
