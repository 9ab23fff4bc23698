export * from './clock';
export * from './health';
export * from './log';
export * from './nest';
export * from './repeat';
export * from './run-service';
export * from './service';
