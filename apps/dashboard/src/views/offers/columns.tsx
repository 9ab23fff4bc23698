import { place, type OfferView } from '@drover/api';
import { roundedBid } from '@drover/fleet';
import { useRole } from '../../api/session';
import { bidUsd, dph, megabytes, percent, perProof, rate, usd, whole } from '../../format/figures';
import { duration } from '../../format/times';
import { dotted, gpus } from '../../format/words';
import { Button } from '../../ui/button';
import { openDialog } from '../../ui/dialog';
import { Lines, type Column } from '../../ui/table';
import { MachineButtons } from '../machines/dialogs';
import { BanBadge, MachineStatus } from '../machines/status';
import { LaunchDialog, offerName } from './launch';

export const OFFER_COLUMNS: Column<OfferView>[] = [
  {
    title: 'Offer',
    sortBy: gpus,
    cell: (offer) => (
      <Lines
        below={
          <>
            <span className="narrow-only">
              <BanBadge banned={offer.is_bad_host} skipped={offer.cooling_until !== null} />
            </span>{' '}
            {dotted(`Machine ${offer.machine_id}`, place(offer.geolocation))}
          </>
        }
      >
        <strong className="prose">{gpus(offer)}</strong>
      </Lines>
    ),
  },
  {
    title: 'Per proof',
    kind: 'figure',
    width: 92,
    sortBy: ({ estimate }) => estimate.usd_per_proof,
    cell: ({ estimate, dph_total, min_bid }) => (
      <>
        <Lines below={dph(dph_total)}>
          <strong title={estimate.basis}>{perProof(estimate.usd_per_proof)}</strong>
        </Lines>
        {min_bid ? (
          <div className="narrow-only muted small">bid {bidUsd(roundedBid(min_bid))}</div>
        ) : null}
      </>
    ),
  },
  {
    title: 'Min bid',
    kind: 'figure',
    width: 104,
    from: 'tablet',
    sortBy: (offer) => offer.min_bid,
    cell: ({ min_bid, dph_base }) => (
      <Lines below={min_bid ? `${percent((100 * min_bid) / dph_base)} of price` : null}>
        {bidUsd(min_bid && roundedBid(min_bid))}
      </Lines>
    ),
  },
  {
    title: 'Per day',
    kind: 'figure',
    width: 80,
    from: 'desktop',
    sortBy: (offer) => offer.dph_total,
    cell: (offer) => usd(24 * offer.dph_total),
  },
  {
    title: 'Proofs/h',
    kind: 'figure',
    width: 100,
    from: 'tablet',
    sortBy: ({ estimate }) => estimate.rate,
    cell: ({ estimate, known_perf }) => (
      <Lines below={known_perf ? `best ${rate(known_perf.bench_rate)}` : 'estimated'}>
        <span title={estimate.basis}>{rate(estimate.rate)}</span>
      </Lines>
    ),
  },
  {
    title: 'RAM',
    kind: 'figure',
    width: 88,
    from: 'desktop',
    sortBy: (offer) => offer.cpu_ram,
    cell: (offer) => (
      <Lines below={`${whole(offer.cpu_cores_effective)} cores`}>{megabytes(offer.cpu_ram)}</Lines>
    ),
  },
  {
    title: 'Boot',
    kind: 'figure',
    width: 88,
    from: 'desktop',
    sortBy: ({ estimate }) => estimate.boot_s,
    cell: ({ estimate }) => (
      <Lines below={`${percent(100 * estimate.boot_failure)} fail`}>
        {duration(estimate.boot_s, estimate.boot_s < 3600 ? 1 : 2)}
      </Lines>
    ),
  },
  {
    title: 'Notes',
    width: '18%',
    from: 'tablet',
    cell: (offer) => (
      <MachineStatus
        {...offer}
        ban={offer.is_bad_host ? (offer.bad_reason ?? '') : undefined}
        unfit={offer.estimate.unfit}
      />
    ),
  },
  {
    title: 'Machine',
    kind: 'actions',
    width: 64,
    from: 'tablet',
    cell: (offer) => <MachineButtons machineId={offer.machine_id} banned={offer.is_bad_host} />,
  },
  { title: 'Launch', kind: 'actions', width: 84, cell: (offer) => <LaunchButton offer={offer} /> },
];

function LaunchButton({ offer }: { offer: OfferView }) {
  if (!useRole('operator')) return null;
  return (
    <Button
      small
      aria-label={`Launch ${offerName(offer)}`}
      disabled={offer.is_bad_host}
      onClick={() => openDialog(<LaunchDialog offers={[offer]} />)}
    >
      Launch
    </Button>
  );
}
