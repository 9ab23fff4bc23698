import { minRateFor, type InputOf, type OfferView, type Overview } from '@drover/api';
import { dphWithBid, OVER_THE_FLOOR, roundedBid, sum } from '@drover/fleet';
import { useState } from 'react';
import { refresh } from '../../api/cache';
import { isRefusal } from '../../api/client';
import { sendForEach } from '../../api/for-each';
import { rentals } from '../../api/outcomes';
import { useApi } from '../../api/queries';
import { api } from '../../api/session';
import { allowedDph, moneyLeft, tightestCap } from '../../format/budget';
import { bidUsd, dph, plural, rate, usd } from '../../format/figures';
import { dotted, gpus } from '../../format/words';
import { Dialog } from '../../ui/dialog';
import { Notice } from '../../ui/feedback';
import { AMOUNT, Choice, Field } from '../../ui/fields';
import { Badge } from '../../ui/indicators';
import { Facts, Item } from '../../ui/layout';
import { LinkedText } from '../../ui/linked-text';
import { report } from '../../ui/toasts';

export const offerName = (offer: OfferView): string =>
  `${gpus(offer)} on machine ${offer.machine_id}`;

const KINDS = [
  { value: 'on_demand', label: 'On demand' },
  { value: 'bid', label: 'Bid' },
] as const;

const suggestedBid = ({ min_bid }: OfferView): string =>
  min_bid ? String(roundedBid(min_bid * OVER_THE_FLOOR)) : '';

/**
 * An offer keeps its key until Drover refuses it. So confirming again tries anew what was refused,
 * and cannot rent twice what was rented, or may have been.
 */
async function deploy(
  order: InputOf<'deploy'> & { offer_id: number },
  keys: Map<number, string>,
): Promise<string> {
  const key = keys.get(order.offer_id) ?? crypto.getRandomValues(new Uint32Array(3)).join('-');
  keys.set(order.offer_id, key);
  try {
    return (await api().deploy({ ...order, 'idempotency-key': key })).uuid;
  } catch (error) {
    if (isRefusal(error)) keys.delete(order.offer_id);
    throw error;
  }
}

export function LaunchDialog({ offers, onDone }: { offers: OfferView[]; onDone?: () => void }) {
  const [ceiling, setCeiling] = useState('');
  const [kind, setKind] = useState<'on_demand' | 'bid'>('on_demand');
  const [typed, setTyped] = useState<Record<number, string>>({});
  const [keys] = useState(() => new Map<number, string>());
  const settings = useApi('config').data;
  const latest = useApi('overview').data?.budget;
  // Once a launch is sent, the latest budget counts it already.
  const [before, setBefore] = useState<typeof latest>();
  const budget = before ?? latest;

  const bidText = (offer: OfferView) => typed[offer.id] ?? suggestedBid(offer);
  const bidOf = (offer: OfferView) => (kind === 'bid' ? Number(bidText(offer)) : undefined);
  const priceOf = (offer: OfferView) => dphWithBid(offer, bidOf(offer));
  const rateFor = (offer: OfferView) =>
    Number(ceiling) > 0 ? minRateFor(priceOf(offer), Number(ceiling)) : undefined;
  const price = sum(offers.map(priceOf));
  const what = plural(offers.length, 'offer');

  async function launch() {
    const uuids: string[] = [];
    setBefore(budget);
    try {
      await sendForEach(offers, offerName, async (offer) => {
        const order = {
          offer_id: offer.id,
          machine_id: offer.machine_id,
          bid: bidOf(offer),
          max_dph: priceOf(offer),
          min_rate: rateFor(offer),
          force: offer.cooling_until !== null,
        };
        uuids.push(await deploy(order, keys));
      });
    } catch (error) {
      if (uuids.length > 0) report(rentals(uuids));
      else setBefore(undefined);
      throw error;
    } finally {
      refresh('offers');
    }
    onDone?.();
    return rentals(uuids);
  }

  return (
    <Dialog title={`Launch ${what}?`} confirm="Launch" onConfirm={launch}>
      <ul className="items">
        {offers.map((offer) => (
          <Candidate
            key={offer.id}
            offer={offer}
            price={priceOf(offer)}
            minRate={rateFor(offer) ?? settings?.min_rate}
          />
        ))}
      </ul>
      <div className="row">
        <Choice label="Kind of rental" value={kind} options={KINDS} onChange={setKind} />
        {kind === 'bid' && <span className="muted small">It can be outbid at any time.</span>}
      </div>
      {kind === 'bid' &&
        offers.map((offer) => (
          <Field
            key={offer.id}
            label={`Bid for ${offerName(offer)}`}
            aside={
              Number(bidText(offer)) >= offer.dph_base && <Badge tone="warn">Saves nothing</Badge>
            }
            hint={`The floor is ${bidUsd(offer.min_bid && roundedBid(offer.min_bid))}. On demand the GPUs cost ${bidUsd(offer.dph_base)}.`}
            unit="$/h"
            {...AMOUNT}
            required
            value={bidText(offer)}
            onChange={(text) => setTyped({ ...typed, [offer.id]: text })}
          />
        ))}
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
            budget && `${dph(budget.total_dph + price)} of ${dph(allowedDph(budget))}`,
          ...(budget && moneyLeft(budget)),
        }}
      />
      {budget && <OverBudget budget={budget} price={price} count={offers.length} />}
    </Dialog>
  );
}

function OverBudget(props: { budget: Overview['budget']; price: number; count: number }) {
  const { budget, price, count } = props;
  const limit =
    price > budget.dph_left
      ? `the ${dph(Math.max(0, budget.dph_left))} that ${tightestCap(budget)} leaves`
      : budget.instances + count > budget.max_instances &&
        `the limit of ${plural(budget.max_instances, 'rental')}`;
  return (
    limit && <Notice tone="warn">This is over {limit}. What does not fit will be refused.</Notice>
  );
}

function Candidate(props: { offer: OfferView; price: number; minRate?: number }) {
  const { offer, price, minRate } = props;
  const { estimate, cooling_until, notes } = offer;
  const terms = dotted(
    dph(price),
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
