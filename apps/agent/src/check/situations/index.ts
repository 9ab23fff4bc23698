import { HOSTS } from './hosts';
import { OPERATORS } from './operators';
import { ORDINARY } from './ordinary';

export const SITUATIONS = [...ORDINARY, ...OPERATORS, ...HOSTS];
