import { config } from 'zod';

// Zod tries `new Function` as schemas are made, which the page's content policy forbids.
config({ jitless: true });
