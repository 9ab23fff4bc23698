export * from './config';
export * from './data-folder';
export * from './environment';
export { acquireLock } from './lock';
export * from './package-root';
export * from './secrets';
