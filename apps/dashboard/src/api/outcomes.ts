// What came of the commands that Drover accepts at once, and vast.ai carries out later.
import type { FleetRow } from '@drover/api';
import { asSentence, sum } from '@drover/fleet';
import { bidUsd, dph, plural } from '../format/figures';
import { withLocalTimes } from '../format/times';
import { gpus, nameOf } from '../format/words';
import type { Asked } from '../ui/toasts';
import { api } from './session';

const sentence = (text: string) => asSentence(withLocalTimes(text));

const machineOf = (row: FleetRow) => `${gpus(row)} on machine ${String(row.machine_id)}`;

/** A create with no clear answer ends at the deadline to register, which is not its cause. */
const whyFailed = ({ kill_cause, kill_reason }: FleetRow) =>
  kill_cause === 'timeout' ? 'vast.ai never confirmed a rental' : (kill_reason ?? '');

/** Watched until each worker registers, since a host may have raised its price in between. */
export function rentals(uuids: readonly string[]): Asked {
  const asked = `Asked vast.ai for ${plural(uuids.length, 'rental')}.`;
  return {
    asked,
    async look() {
      const rows = (await api().fleet()).instances.filter(({ uuid }) => uuids.includes(uuid));
      const open = rows.some(({ state }) => state === 'launching');
      const failed = rows.filter(
        (row) => row.kill_cause === 'launch_failed' || (row.kill_cause && row.vast_id === null),
      );
      if (failed.length > 0) {
        const lines = failed.map((row) =>
          sentence(`The launch of ${machineOf(row)} failed: ${whyFailed(row)}`),
        );
        return { tone: 'bad', text: lines.join('\n'), open };
      }
      if (rows.some(({ vast_id }) => vast_id === null)) {
        const text = `${asked} It has not said yet what it rented. Do not launch again.`;
        return { tone: 'info', text, open: true };
      }
      const lines = rows.map(
        (row) => `Rented ${machineOf(row)} as ${nameOf(row)}${row.outbid ? ', now outbid' : ''}.`,
      );
      const text = rows.length === 1 ? lines.join() : `Rented ${plural(rows.length, 'offer')}.`;
      return { tone: 'good', text, open };
    },
  };
}

/** A kill is done when the bill has ended. Without `uuids`, that of every killed instance. */
export function endOfBilling(killed: string, uuids?: readonly string[]): Asked {
  return {
    asked: `${killed} Checking what still bills.`,
    async look() {
      const billing = (await api().fleet()).instances.filter(
        (row) => row.state === 'killed' && row.billing && (uuids?.includes(row.uuid) ?? true),
      );
      if (billing.length === 0) return { tone: 'good', text: `${killed} Billing has ended.` };
      const cost = dph(sum(billing.map((row) => row.dph)));
      const text = `${killed} vast.ai has yet to destroy ${plural(billing.length, 'rental')}, still billing at ${cost}.`;
      return { tone: 'info', text, open: true };
    },
  };
}

export function newBid(uuid: string, bid: number): Asked {
  const asked = `Asked vast.ai to change the bid to ${bidUsd(bid)}/h.`;
  return {
    asked,
    async look() {
      const { events } = await api().events({ uuid, tail: 100 });
      const last = events.findLast(({ type }) => /\.(bid_\w+|killed)$/.test(type));
      if (last?.type === 'drover.instance.bid_placed') {
        return { tone: 'good', text: `The bid is now ${bidUsd(last.data.bid)}/h.` };
      }
      if (last?.type === 'drover.instance.bid_refused' || last?.type === 'drover.instance.killed') {
        return { tone: 'bad', text: sentence(`The bid was not changed: ${last.data.reason}`) };
      }
      return { tone: 'info', text: asked, open: true };
    },
  };
}
