export * from './client';
export * from './framing';
export * from './grpc';
export * from './messages';
export * from './outline';
