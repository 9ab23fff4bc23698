import type { FleetRow } from '@drover/api';
import { roundedBid } from '@drover/fleet';
import { useState } from 'react';
import { newBid } from '../../api/outcomes';
import { api } from '../../api/session';
import { bidUsd } from '../../format/figures';
import { nameOf } from '../../format/words';
import { Dialog } from '../../ui/dialog';
import { AMOUNT, Field } from '../../ui/fields';

/** What the floor says of the chance that a higher bid brings an outbid instance back. */
export function floorInWords({ bid, min_bid }: FleetRow): string | undefined {
  if (min_bid === null) return undefined;
  const floor = `The floor is ${bidUsd(roundedBid(min_bid))}`;
  return min_bid > (bid ?? 0)
    ? `${floor}.`
    : `${floor}, which is not above its bid: someone may have rented the GPUs on demand, and no bid beats that.`;
}

export function BidDialog({ row }: { row: FleetRow }) {
  const [text, setText] = useState(String(row.bid));
  const bid = Number(text);

  async function send() {
    await api().bid({ uuid: row.uuid, bid });
    return newBid(row.uuid, bid);
  }

  return (
    <Dialog
      title={`Change the bid of ${nameOf(row)}?`}
      confirm="Change bid"
      disabled={bid === row.bid}
      onConfirm={send}
    >
      <p>It runs while its bid is the highest, and pays that bid and its disk.</p>
      <Field
        label="Bid for the GPUs"
        unit="$/h"
        hint={floorInWords(row)}
        {...AMOUNT}
        required
        value={text}
        onChange={setText}
      />
    </Dialog>
  );
}
