export * from './config';
export * from './data-folder';
export * from './environment';
export * from './package-root';
export * from './secrets';
