import { setFlagsFromString } from 'node:v8';

/** On a machine with much memory, V8 lets the heap grow to four times what is live before it collects. */
export const keepHeapSmall = (): void => setFlagsFromString('--heap-growing-percent=40');
