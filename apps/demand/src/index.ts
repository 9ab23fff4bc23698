export { readArrivalHistory, type ArrivalHistory } from './curio/arrival-history';
export { checkCurio, type CurioCheck } from './curio/check';
export type { CurioOptions } from './curio/database';
export { CurioReader } from './curio/reader';
export { demand } from './service';
