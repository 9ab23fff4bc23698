export type Scalar = string | number | boolean | null;

/** How the values of one sort of field are written. */
export interface Kind {
  /** Completes "FIELD takes ...". */
  takes: string;
  /** The value as vast.ai searches by it, or undefined if no offer could have it. */
  read(text: string): Scalar | undefined;
  /** Whether `<` and `>` apply. */
  ordered?: true;
  /** Why no offer would equal this value, though some are what its writer means. */
  inexact?(text: string): string | false;
}

const NUMBER = /^-?(\d{1,15}(\.\d*)?|\.\d+)$/;

/** The bounds catch a value in another unit, which would let every offer through, or none. */
export const number = (
  takes = 'a number',
  { least = 0, most = Infinity, unit = 1 } = {},
): Kind => ({
  takes,
  ordered: true,
  read(text) {
    const value = NUMBER.test(text) ? Number(text) : NaN;
    if (value === 0) return 0;
    return value >= least && value <= most ? rounded(value * unit) : undefined;
  },
});

/** In floating point 16.1 × 1000 is a little over 16100, which would shut out an exact match. */
export const rounded = (value: number): number =>
  Number.isInteger(value) ? value : Number(value.toPrecision(14));

export const memory = (most: number): Kind => ({
  ...number('a number of GB', { most, unit: 1000 }),
  inexact: (text) => !text.includes('.') && 'is reported to the MB, as 24.564',
});

const FLAGS = new Map([
  ['true', true],
  ['1', true],
  ['false', false],
  ['0', false],
]);

export const flag: Kind = { takes: 'true or false', read: (text) => FLAGS.get(text.toLowerCase()) };

export const oneOf = (...words: string[]): Kind => ({
  takes: `one of ${words.join(', ')}`,
  read: (text) => words.find((word) => word === text.toLowerCase()),
});

export const words: Kind = {
  takes: 'a whole name, with no wildcard',
  read: (text) => (/[*?]/.test(text) ? undefined : text.replaceAll('_', ' ')),
};

const GPU_WORDS = ['RTX', 'GTX', 'Ti', 'Tesla', 'Titan', 'Quadro', 'Radeon', 'Max-Q'];

/** vast.ai is sent the name as it spells it. */
export const gpuName: Kind = {
  takes: 'a whole name, such as RTX_4090',
  read(text) {
    if (/^\d|[*?,]/.test(text)) return undefined;
    const parts = text.replace(/^([rg]tx)(?=\d)/i, '$1 ').split(/[\s_]+/);
    const spelt = (part: string) =>
      GPU_WORDS.find((word) => word.toLowerCase() === part.toLowerCase()) ??
      (/[A-Z]/.test(part) ? part : part.toUpperCase().replace(/ADA$/, 'Ada'));
    return parts.map(spelt).join(' ');
  },
};

/** Made when it is needed, since loading the names would slow every command's start. */
const regions = () => new Intl.DisplayNames('en', { type: 'region', fallback: 'none' });
const NOT_COUNTRIES = new Set(['EU', 'EZ', 'QO', 'UN', 'XA', 'XB', 'ZZ']);

export const country: Kind = {
  takes: "a country's two-letter code, such as US",
  read(text) {
    // This also turns UK into GB.
    const code = /^[a-z]{2}$/i.test(text) ? new Intl.Locale(`und-${text}`).region : undefined;
    return code && regions().of(code) && !NOT_COUNTRIES.has(code) ? code : undefined;
  },
};

/** 535.86.05 is 535086005, so that versions compare as numbers. */
export function driverNumber(version: string): number {
  const [major = 0, minor = 0, patch = 0] = version.split('.').map(Number);
  return major * 1e6 + minor * 1e3 + patch;
}

export const driver: Kind = {
  takes: 'a version such as 535.86.05',
  ordered: true,
  read(text) {
    if (/^\d{9,10}$/.test(text)) return Number(text);
    return /^\d{1,4}(\.\d{1,3}){0,2}$/.test(text) ? driverNumber(text) : undefined;
  },
  inexact: (text) => /^\d{1,4}$/.test(text) && 'is reported in full, as 535.86.05',
};

/** Of a field that Drover does not know, the value's own form must tell. */
export const unknown: Kind = {
  takes: 'any value',
  ordered: true,
  read: (text) =>
    NUMBER.test(text)
      ? Number(text) || 0
      : (FLAGS.get(text.toLowerCase()) ?? text.replaceAll('_', ' ')),
};
