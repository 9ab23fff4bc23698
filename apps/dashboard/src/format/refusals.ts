import { SETTING_KEYS, settingInfo } from '@drover/fleet';

/** The API's fields, by their labels on the pages. */
const LABELS = new Map([
  ...SETTING_KEYS.map((key) => [key, settingInfo(key).label] as const),
  ...Object.entries({
    bid: 'Bid',
    filter: 'Filter',
    for_s: 'For',
    machine_id: 'Machine',
    name: 'Name',
    note: 'Note',
    reason: 'Reason',
    search: 'The search',
    text: 'The text',
  }),
]);

/** Turns the API's "for_s: must be…" into "For: must be…". */
export const inPageWords = (message: string): string =>
  message.replace(/(?<=^|\s)\w+(?=: (?:must|is|takes) )/g, (field) => LABELS.get(field) ?? field);
