import type { LogLine } from '@drover/bus';
import { secretRedactor, type Config } from '@drover/config';
import { pino, stdSerializers, stdTimeFunctions, type Logger } from 'pino';

export type Log = Logger;

interface LogRecord {
  time: string;
  level: string;
  service: string;
  msg: string;
}

/** Gets each record, and the same as one line of JSON. Neither holds a configured secret. */
export type LogSink = (record: LogRecord, json: string) => void;

export const jsonToStdout: LogSink = (_, json) => void process.stdout.write(json);

export function createLog(service: string, config: Config, sinks: LogSink[]): Log {
  const redact = secretRedactor(config);
  const write = (line: string) => {
    const json = redact(line);
    const record = JSON.parse(json) as LogRecord;
    for (const sink of sinks) sink(record, json);
  };
  return pino(
    {
      level: config.DROVER_LOG_LEVEL,
      base: { service },
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      serializers: { err: stdSerializers.err },
    },
    { write },
  );
}

export const toLogLine = ({ time, level, service, msg }: LogRecord): LogLine => ({
  src: service,
  text: level === 'info' ? msg : `${level}: ${msg}`,
  ts: Date.parse(time),
});
