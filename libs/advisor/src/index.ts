export * from './advise';
export * from './estimate';
export * from './performance-report';
export * from './plan-input';
export * from './recollect';
export * from './runbook';
export * from './scene';
export * from './text';
