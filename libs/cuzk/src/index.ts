export * from './client';
export * from './grpc';
export * from './messages';
export * from './outline';
