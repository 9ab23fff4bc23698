export * from './failure';
export * from './proxy';
export * from './send';
