import { minRateFor, place, type Client, type OfferView } from '@drover/api';
import { diskDph, dphWithBid, roundedBid, usd } from '@drover/fleet';
import { Option, type Command } from 'commander';
import { command, type Result } from '../../terminal/command';
import { confirm, YES, type YesOption } from '../../terminal/confirm';
import { gpus, timestamp, perProof, rate, shortUuid } from '../../terminal/format';
import { colors, Styled, type Line } from '../../terminal/output';
import { truncated, tableOr } from '../../terminal/table';
import { positiveNumber, REASON, wholeNumber, type ReasonOption } from '../../terminal/arguments';
import { withApi } from '../../client/connect';

const SHOWN = 20;

export const offersCommand = (): Command =>
  command(
    'offers',
    'List what can be rented, with the cheapest expected proofs first',
    'offers',
    "offers --filter 'gpu_name=RTX_4090 dph<=0.5'",
  )
    .option('--filter <filter>', "in vast.ai's filter language (default: the offer_filter setting)")
    .option(
      '-n, --limit <count>',
      `how many to list (default: ${SHOWN}; with --json, all)`,
      wholeNumber,
    )
    .action(withApi(offers));

async function offers(api: Client, { filter, limit }: { filter?: string; limit?: number }) {
  const found = await api.offers({ filter });
  const shown = found.offers.slice(0, limit ?? SHOWN);
  const rest = found.offers.length - shown.length;
  const text = tableOr(`No offer meets the filter: ${found.filter}`, shown, [
    { title: 'offer', cell: ({ id }) => id },
    { title: 'machine', cell: ({ machine_id }) => machine_id, right: true },
    { title: 'gpu', cell: (offer) => truncated(gpus(offer)) },
    { title: '$/h', cell: ({ dph_total }) => dph_total.toFixed(3), right: true },
    {
      title: 'min bid',
      cell: ({ min_bid }) => min_bid && roundedBid(min_bid).toFixed(3),
      right: true,
    },
    { title: 'proofs/h', cell: rateOf, right: true },
    { title: 'a proof', cell: ({ estimate }) => perProof(estimate.usd_per_proof), right: true },
    { title: 'place', cell: ({ geolocation }) => truncated(place(geolocation)) },
    { title: 'note', cell: noteOf },
  ]);
  return {
    json: { ...found, offers: found.offers.slice(0, limit) },
    text: rest > 0 ? [...text, Styled.of(`${rest} more: raise --limit.`, colors.dim)] : text,
  };
}

const rateOf = ({ estimate, known_perf }: OfferView): string =>
  `${known_perf ? '' : '~'}${rate(estimate.rate) ?? ''}`;

function noteOf(offer: OfferView): Line | null {
  const { is_bad_host, bad_reason, cooling_until, estimate, notes } = offer;
  if (is_bad_host) return Styled.of(`banned${bad_reason ? `: ${bad_reason}` : ''}`, colors.red);
  if (cooling_until) return Styled.of(`skipped until ${timestamp(cooling_until)}`, colors.yellow);
  return [estimate.unfit, notes[0]?.note].filter(Boolean).join('; ') || null;
}

interface LaunchOptions extends YesOption, ReasonOption {
  bid?: number;
  maxDph?: number;
  minRate?: number;
  maxPerProof?: number;
  disk?: number;
  force?: boolean;
  key?: string;
}

export const launchCommand = (): Command =>
  command(
    'launch',
    'Rent an offer, within the budget',
    'launch 1234567',
    'launch 1234567 --bid 0.25',
    'launch 1234567 --max-per-proof 0.01 --yes',
  )
    .argument('<offer>', 'an id from `drover offers`', wholeNumber)
    .option(
      '--bid <dollars>',
      'bid this much an hour for the GPUs, and risk being outbid (default: on demand)',
      positiveNumber,
    )
    .option(
      '--max-dph <dollars>',
      'the most to pay an hour (default: the listed price)',
      positiveNumber,
    )
    .option(
      '--min-rate <rate>',
      'proofs per hour that it must benchmark (default: the setting)',
      positiveNumber,
    )
    .addOption(
      new Option('--max-per-proof <dollars>', 'set that rate from the price')
        .argParser(positiveNumber)
        .conflicts('minRate'),
    )
    .option('--disk <gb>', 'the size of its disk (default: the setting)', positiveNumber)
    .option('--force', 'rent a machine that failed lately, or a contract under three hours')
    .option('--key <key>', 'a launch that is repeated with the same key rents nothing more')
    .option(...REASON)
    .option(...YES)
    .action(withApi(launch));

async function launch(api: Client, offer_id: number, options: LaunchOptions): Promise<Result> {
  const { bid, minRate, maxPerProof, disk, force, key, reason } = options;
  const { what, max_dph } = await termsOf(api, offer_id, options);
  const min_rate = maxPerProof ? minRateFor(max_dph, maxPerProof) : minRate;
  const price = `${usd(max_dph)} an hour, or ${usd(24 * max_dph)} a day`;
  const verb = bid === undefined ? 'Rent' : `With a bid of $${bid}, rent`;
  await confirm(options, () => `${verb} offer ${offer_id} ${what} ${price}?`);
  const launched = await api.deploy({
    offer_id,
    bid,
    max_dph,
    min_rate,
    disk,
    force,
    reason,
    'idempotency-key': key,
  });
  const { uuid, message } = launched;
  return {
    json: launched,
    text: [
      `Launching ${uuid}. ${message} Follow it with \`drover events -f --uuid ${shortUuid(uuid)}\`.`,
    ],
  };
}

async function termsOf(api: Client, offerId: number, { bid, maxDph, disk }: LaunchOptions) {
  if (maxDph !== undefined) return { what: 'for at most', max_dph: maxDph };
  const among = async (filter?: string) =>
    (await api.offers({ filter })).offers.find(({ id }) => id === offerId);
  const offer = (await among()) ?? (await among(`id=${offerId}`));
  if (offer) {
    const dph_total = Math.max(offer.dph_total, disk ? offer.dph_base + diskDph(offer, disk) : 0);
    const max_dph = dphWithBid({ ...offer, dph_total }, bid);
    return { what: `(${gpus(offer) ?? ''}) for`, max_dph };
  }
  // At no price, Drover still answers a repeated key, or says what the offer costs or lacks.
  return { what: '(not listed, so it needs --max-dph) for at most', max_dph: 0 };
}
