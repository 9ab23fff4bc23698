import fc from 'fast-check';
import { DEFAULT_SETTINGS } from '@drover/fleet';
import { matchesFilter } from './match';
import { filterProblem, parseFilter } from './parse';

const DEFAULTS = {
  verified: { eq: true },
  external: { eq: false },
  rentable: { eq: true },
};

it("reads the default filter into vast.ai's names and units", () => {
  expect(parseFilter(DEFAULT_SETTINGS.offer_filter)).toEqual({
    ...DEFAULTS,
    disk_space: { gte: 250 },
    dph_total: { lte: 0.9 },
    gpu_ram: { gt: 12_500 },
    cpu_ram: { gte: 240_000 },
    cpu_cores_effective: { gt: 25 },
    cuda_max_good: { gte: 13 },
  });
});

it.each([
  ['', {}],
  [' num_gpus  ==  2\n', { num_gpus: { eq: 2 } }],
  ['num_gpus gte 2 num_gpus lt 8', { num_gpus: { gte: 2, lt: 8 } }],
  ['gpu_name=RTX_4090', { gpu_name: { eq: 'RTX 4090' } }],
  ['gpu_name in [RTX_4090, "RTX 5090"]', { gpu_name: { in: ['RTX 4090', 'RTX 5090'] } }],
  ['geolocation not in [CN,NO]', { geolocation: { notin: ['CN', 'NO'] } }],
  ["geolocation notin [cn,'ru',uk]", { geolocation: { notin: ['CN', 'RU', 'GB'] } }],
  ['country_code notin cn,ru', { geolocation: { notin: ['CN', 'RU'] } }],
  ['gpu_name in [rtx5070_ti,rtx_6000ada]', { gpu_name: { in: ['RTX 5070 Ti', 'RTX 6000Ada'] } }],
  ['verification=Unverified', { verified: undefined, verification: { eq: 'unverified' } }],
  ['static_ip=True hostname!=null', { static_ip: { eq: true }, hostname: { neq: null } }],
  ['duration>3', { duration: { gt: 259_200 } }],
  ['gpu_ram>=16.1', { gpu_ram: { gte: 16_100 } }],
  ['driver_version>=535.86.05', { driver_version: { gte: 535_086_005 } }],
  ['driver_version<550', { driver_version: { lt: 550_000_000 } }],
  ['driver_version>=535086005', { driver_version: { gte: 535_086_005 } }],
  ['DPH<=0.9', { dph_total: { lte: 0.9 } }],
  ['id=42', { ask_contract_id: { eq: 42 } }],
  ['dph<=0.5 dph<=0.9', { dph_total: { lte: 0.5 } }],
  ['machine_id!=1 machine_id!=2', { machine_id: { neq: 1, notin: [2] } }],
  ['verified=false', { verified: { eq: false } }],
  ['verified!=true', { verified: { neq: true } }],
  ['verified=any rented=*', { verified: undefined, rented: undefined }],
  ['vast.new_field>1', { new_field: { gt: 1 } }],
  ['verified=ANY', { verified: undefined }],
])('reads %j', (text, conditions) => {
  expect(parseFilter(text)).toEqual({ ...DEFAULTS, ...conditions });
});

it.each([
  ['gpu_ram', 'cannot read "gpu_ram"'],
  ['dph<=0.9 gpu_ram>', 'cannot read "gpu_ram>"'],
  ['dph=<0.9', 'cannot read'],
  ['gpu_name=RTX 4090', 'cannot read "4090"'],
  ['gpu_name in [a,b', 'cannot read'],
  ['dph<cheap', 'takes a number, not "cheap"'],
  [`dph<${'9'.repeat(400)}`, 'takes a number'],
  ['vast.new_field<cheap', 'not a number'],
  ['geolocation notin [China]', 'two-letter code'],
  ['geolocation notin [CN RU]', 'two-letter code'],
  ['geolocation=EU', 'two-letter code'],
  ['geolocation>US', 'has no order'],
  ['gpu_name notin [4090]', 'such as RTX_4090'],
  ['gpu_name!=RTX*', 'whole name'],
  ['machine_id notin [m108]', 'takes a number'],
  ['static_ip=yes', 'true or false'],
  ['cpu_arch!=x86', 'one of amd64, arm64'],
  ['reliability>95', 'from 0 to 1'],
  ['gpu_ram>=24000', 'GB'],
  ['gpu_ram!=24', 'give a range'],
  ['driver_version notin [580]', 'give a range'],
  ['compute_cap>=8.6', '860'],
  ['duration>3600', 'days'],
  ['end_date>2027', 'epoch seconds'],
  ['num_gpus=[1,2]', 'needs "in"'],
  ['limit=9999', 'not a field'],
  ['vast.limit=9999', 'not a field'],
  ['dhp<=0.5', 'dhp is not a known field'],
  ['dph<1 gpu_rma>=24', 'gpu_rma is not a known field: write gpu_ram, or vast.gpu_rma if'],
  ['verifed=any', 'write verified,'],
  ['price<0.5', 'price is not a known field: write vast.price if'],
  ['constructor=1', 'not a known field'],
  ['LIMIT=9999', 'not a field'],
  ['num_gpus=1 num_gpus=2', 'both 1 and 2'],
])('refuses %j', (text, words) => {
  expect(filterProblem(text)).toContain(words);
});

describe('on random input', () => {
  const SEEDED = { seed: 2026, numRuns: 3000 };

  it('names a problem, or gives a filter that survives JSON', () => {
    const piece = fc.oneof(
      fc.constantFrom(
        'dph',
        'gpu_ram',
        'driver_version',
        'constructor',
        '__proto__',
        'any',
        'null',
      ),
      fc.constantFrom('=', '!=', '<=', '>', ' in ', ' not in ', ' ', '[', ']', ',', '"', '.', '-'),
      fc.constantFrom('0', '-0', '12.5', '1e9', '9'.repeat(320)),
      fc.string({ maxLength: 3, unit: 'binary' }),
    );
    const start = fc.constantFrom('', 'dph<', 'gpu_ram=', 'driver_version>', 'gpu_name in [');
    fc.assert(
      fc.property(start, fc.array(piece, { maxLength: 6 }), (first, pieces) => {
        const text = first + pieces.join('');
        fc.pre(filterProblem(text) === null);
        expect(JSON.parse(JSON.stringify(parseFilter(text)))).toEqual(parseFilter(text));
      }),
      { ...SEEDED, numRuns: 1000 },
    );
  });

  it('accepts a row just when each of its terms does', () => {
    const small = fc.integer({ min: 0, max: 4 });
    const field = fc.constantFrom('num_gpus', 'pci_gen');
    const term = fc.oneof(
      fc.tuple(field, fc.constantFrom('=', '!=', '<', '<=', '>', '>='), small),
      fc.tuple(
        field,
        fc.constantFrom('in', 'notin'),
        fc.array(small).map((list) => `[${list}]`),
      ),
    );
    const terms = fc.array(
      term.map((parts) => parts.join(' ')),
      { maxLength: 5 },
    );
    fc.assert(
      fc.property(terms, fc.record({ num_gpus: small, pci_gen: small }), (texts, row) => {
        const accepts = (text) => !filterProblem(text) && matchesFilter(parseFilter(text), row);
        expect(accepts(texts.join(' '))).toBe(texts.every(accepts));
      }),
      SEEDED,
    );
  });
});
