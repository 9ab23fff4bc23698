import { Offer, Rental } from '@drover/fleet';
import fc from 'fast-check';
import { describeWithData, readSharedJson } from '../../../../test/support/shared-data';
import { offersIn, searchFilter } from './offers';
import { toRental } from './rentals';
import { Reply } from './reply';

const ANYTHING = { filter: 'verified=any', disk_gb: 8 };
const NOW = 1_800_000_000_000;
const OFFER = { id: 1, machine_id: 2, gpu_name: 'L40S', num_gpus: 1, dph_total: 0.5 };

const withOddFields = (schema, ...others) =>
  fc.dictionary(
    fc.constantFrom(...Object.keys(schema.shape), ...others),
    fc.jsonValue({ maxDepth: 2 }),
  );

it('skips offers that cannot be priced or rented, and keeps the rest', () => {
  const odd = [
    { dph_total: null },
    { dph_total: -1 },
    { machine_id: null },
    { rentable: false },
    { is_bid: true },
  ];
  const rows = [
    null,
    'text',
    ...odd.map((fields) => ({ ...OFFER, ...fields })),
    { ...OFFER, id: '9' },
  ];
  expect(offersIn(rows, ANYTHING, NOW)).toMatchObject([
    { id: 9, dph_total: 0.5, geolocation: null },
  ]);
});

it.each([
  [{ end_date: 1_800_003_590, duration: 3600 }, 1_800_003_590],
  [{ end_date: 1_700_000_000, duration: 3600 }, 1_800_003_600],
  [{ end_date: 1_900_000_000, duration: 3600 }, 1_800_003_600],
  [{ duration: 3600 }, 1_800_003_600],
  [{ end_date: 1_900_000_000 }, 1_900_000_000],
  [{}, null],
])('takes the end of the contract in %j to be %j', (fields, end_date) => {
  expect(offersIn([{ ...OFFER, ...fields }], ANYTHING, NOW)).toMatchObject([{ end_date }]);
});

it.each(['dph_total', 'dph_base', 'storage_cost', 'inet_down_cost', 'inet_up_cost', 'num_gpus'])(
  'skips an offer whose %s cannot be real',
  (field) => {
    const rows = [1e308, -1, 'free'].map((value) => ({ ...OFFER, [field]: value }));
    expect(offersIn(rows, ANYTHING, NOW)).toEqual([]);
  },
);

it.each([1e308, -1e308, 1e15])('passes %d on from no field', (value) => {
  const others =
    'duration storage_cost storage_total_cost cpu_ram gpu_ram disk_space inet_down inet_up mem_usage mem_limit cuda_max_good';
  const fields = [...Object.keys({ ...Offer.shape, ...Rental.shape }), ...others.split(' ')];
  const read = fields
    .filter((field) => !/(^|_)id$/.test(field))
    .map((field) => ({ ...OFFER, [field]: value }))
    .flatMap((row) => [toRental(row), ...offersIn([row], ANYTHING, NOW)]);
  expect(read.flatMap(Object.values).filter((figure) => Math.abs(figure) > 1e10)).toEqual([]);
});

it('does not let a figure that cannot be real meet the filter', () => {
  const terms = { ...ANYTHING, least_inet_down: 100 };
  expect(offersIn([{ ...OFFER, inet_down: 1e308 }], terms, NOW)).toEqual([]);
});

it('checks `rented` only when asked to, and does not send it', () => {
  const [row, asked] = [
    { ...OFFER, rented: true },
    { ...ANYTHING, filter: 'rented=false' },
  ];
  expect(offersIn([row], ANYTHING, NOW)).toHaveLength(1);
  expect(offersIn([row], asked, NOW)).toEqual([]);
  expect(searchFilter(asked)).not.toHaveProperty('rented');
});

it('turns any row into a valid offer with a price, or into none', () => {
  fc.assert(
    fc.property(withOddFields(Offer), (fields) => {
      for (const offer of offersIn([{ ...OFFER, ...fields }], ANYTHING, NOW)) {
        expect(Offer.parse(offer).dph_total).toBeGreaterThan(0);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

it('turns any row with an id into a valid rental', () => {
  fc.assert(
    fc.property(withOddFields(Rental, 'ports', 'extra_env', 'onstart', 'ssh_host'), (fields) => {
      const rental = toRental({ ...fields, id: 7 });
      expect(Rental.parse(rental)).toEqual(rental);
    }),
    { seed: 1, numRuns: 500 },
  );
});

it.each([
  [
    { public_ipaddr: '203.0.113.9\n', ports: { '22/tcp': [{ HostPort: '20001' }] } },
    'ssh -p 20001 root@203.0.113.9',
  ],
  [
    { public_ipaddr: '203.0.113.9', ssh_host: 'ssh5.example', ssh_port: 11 },
    'ssh -p 11 root@ssh5.example',
  ],
  [{ ssh_host: 'x; echo hello', ssh_port: 11 }, null],
])('builds the SSH command from %j', (fields, command) => {
  expect(toRental({ id: 7, ...fields }).ssh_cmd).toBe(command);
});

it.each([
  ['7', '', 7000],
  [null, '{"retry_after": 2.5}', 2500],
  ['Thu, 01 Jan 1970 00:00:09 GMT', '', 9000],
  ['soon', 'API requests too frequent', null],
])('reads Retry-After %j with the body %j as %j ms', (header, body, wait) => {
  expect(new Reply(429, body, header, []).requestedWait(0)).toBe(wait);
});

describeWithData('vast/offers-h100.json', 'vast/rate-limit-429.json')('recorded replies', () => {
  const recorded = () => readSharedJson('vast/offers-h100.json').offers;

  it("parses all 48 offers, at vast.ai's own prices", () => {
    const offers = offersIn(recorded(), ANYTHING, NOW).map((offer) => Offer.parse(offer));
    expect(offers).toHaveLength(48);
    for (const { id, dph_total } of recorded()) {
      expect(offers.find((offer) => offer.id === id).dph_total).toBeCloseTo(dph_total, 9);
    }
  });

  const found = (term) =>
    offersIn(recorded(), { ...ANYTHING, filter: `verified=any ${term}` }, NOW).map(({ id }) => id);

  it('are found, and kept out, by the value of any of their fields', () => {
    const written = (field, value) => {
      if (field.endsWith('_ram')) return (value / 1000).toFixed(3);
      if (field === 'geolocation') return value.slice(-2).toLowerCase();
      return typeof value === 'string' ? `"${value.toLowerCase()}"` : String(value);
    };
    const rows = recorded();
    const recordedAt = (rows[0].end_date - rows[0].duration) * 1000;
    for (const row of [rows[0], rows[20], rows[47]]) {
      for (const [field, value] of Object.entries(row)) {
        if (Object(value) === value || field === 'duration') continue;
        const finds = (operator) => {
          const filter = `verified=any ${field}${operator}${written(field, value)}`;
          return [filter, offersIn([row], { ...ANYTHING, filter }, recordedAt).length];
        };
        expect([finds('='), finds('!=')]).toMatchObject([{ 1: 1 }, { 1: 0 }]);
      }
    }
  });

  it.each([
    ['geolocation notin [us,jp]', (row) => !/US$|JP$/.test(row.geolocation)],
    ['country_code=TW', (row) => row.geolocation.endsWith('TW')],
    ['gpu_name!=h100_sxm', (row) => row.gpu_name !== 'H100 SXM'],
    ['datacenter=true', (row) => row.hosting_type === 1],
    ['ubuntu_version>=22.04', (row) => row.os_version !== '20.04'],
    ['static_ip=1', (row) => row.static_ip],
    ['driver_vers>=580', (row) => row.driver_vers >= 580e6],
    ['duration>30', (row) => row.duration > 30 * 86_400],
    ['disk_name=Micron_7450_MTFDKBA480TFR', (row) => row.disk_name.endsWith('BA480TFR')],
  ])('are parted by %s', (term, isMeant) => {
    const meant = recorded().flatMap((row) => (isMeant(row) ? [row.id] : []));
    expect(meant.length % 48).toBeGreaterThan(0);
    expect(found(term).sort()).toEqual(meant.sort());
  });

  it('prices them for a real disk', () => {
    const offers = offersIn(recorded(), { ...ANYTHING, disk_gb: 250 }, NOW);
    expect(offers.find(({ id }) => id === 44075905).dph_total).toBeCloseTo(1.6261, 4);
    expect(Math.min(...offers.map(({ disk_space }) => disk_space))).toBeGreaterThanOrEqual(250);
  });

  it('reads the wait from a real 429', () => {
    const { status, headers, body } = readSharedJson('vast/rate-limit-429.json');
    const reply = new Reply(status, JSON.stringify(body), headers['retry-after'], []);
    expect([reply.asksToSlowDown, reply.requestedWait(0)]).toEqual([true, 10_000]);
  });
});
