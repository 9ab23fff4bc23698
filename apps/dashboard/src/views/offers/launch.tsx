import { minRateFor, type OfferView } from '@drover/api';
import { sum } from '@drover/fleet';
import { useState } from 'react';
import { refresh } from '../../api/cache';
import { sendForEach } from '../../api/for-each';
import { useApi } from '../../api/queries';
import { api } from '../../api/session';
import { dph, plural, rate, usd } from '../../format/figures';
import { dotted, gpus } from '../../format/words';
import { Dialog } from '../../ui/dialog';
import { Notice } from '../../ui/feedback';
import { AMOUNT, Field } from '../../ui/fields';
import { Badge } from '../../ui/indicators';
import { Facts, Item } from '../../ui/layout';
import { LinkedText } from '../../ui/linked-text';

export const offerName = (offer: OfferView): string =>
  `${gpus(offer)} on machine ${offer.machine_id}`;

const rateFor = (offer: OfferView, usdPerProof: number): number | undefined =>
  usdPerProof > 0 ? minRateFor(offer.dph_total, usdPerProof) : undefined;

export function LaunchDialog({ offers, onDone }: { offers: OfferView[]; onDone?: () => void }) {
  const [ceiling, setCeiling] = useState('');
  // Confirming again after a failure must not rent the offers that succeeded a second time.
  const [attempt] = useState(() => crypto.getRandomValues(new Uint32Array(3)).join('-'));
  const settings = useApi('config').data;
  const budget = useApi('overview').data?.budget;
  const price = sum(offers.map((offer) => offer.dph_total));
  const what = plural(offers.length, 'offer');

  async function launch() {
    await sendForEach(offers, offerName, (offer) =>
      api().deploy({
        offer_id: offer.id,
        machine_id: offer.machine_id,
        max_dph: offer.dph_total,
        min_rate: rateFor(offer, Number(ceiling)),
        force: offer.cooling_until !== null,
        'idempotency-key': `${attempt}-${offer.id}`,
      }),
    ).finally(() => refresh('offers'));
    onDone?.();
    return `Launched ${what}.`;
  }

  return (
    <Dialog title={`Launch ${what}?`} confirm="Launch" onConfirm={launch}>
      <ul className="items">
        {offers.map((offer) => (
          <Candidate
            key={offer.id}
            offer={offer}
            minRate={rateFor(offer, Number(ceiling)) ?? settings?.min_rate}
          />
        ))}
      </ul>
      <Field
        label="Maximum dollars per proof (optional)"
        hint="Sets each launch's min_rate. A machine that benchmarks slower is destroyed."
        unit="$/proof"
        {...AMOUNT}
        min={0.00001}
        value={ceiling}
        onChange={setCeiling}
      />
      <Facts
        facts={{
          'Daily cost': <strong>{usd(24 * price)}</strong>,
          'Spent before the first proof': `about ${usd(sum(offers.map(({ estimate }) => estimate.boot_usd)))}`,
          'Fleet after this':
            budget && `${dph(budget.total_dph + price)} of ${dph(budget.max_dph)}`,
        }}
      />
      {budget && budget.total_dph + price > budget.max_dph && (
        <Notice tone="warn">This is over the budget. What does not fit will be refused.</Notice>
      )}
    </Dialog>
  );
}

function Candidate({ offer, minRate }: { offer: OfferView; minRate?: number }) {
  const { estimate, cooling_until, notes } = offer;
  const terms = dotted(
    dph(offer.dph_total),
    `expect ${rate(estimate.rate)} proofs/h`,
    `must reach ${rate(minRate)}`,
  );
  return (
    <Item
      meta={
        <>
          {terms}
          {notes.map(({ id, note }) => (
            <div key={id}>
              Note: <LinkedText text={note} />
            </div>
          ))}
        </>
      }
    >
      {offerName(offer)} {cooling_until && <Badge tone="warn">Failed recently</Badge>}{' '}
      {estimate.rate < (minRate ?? 0) && <Badge tone="warn">Likely too slow</Badge>}
    </Item>
  );
}
