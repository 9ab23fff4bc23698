import type { ApiEvent } from '@drover/api';
import { CAUSE_IN_WORDS } from '@drover/fleet';
import { bidUsd, dph, rate } from '../../format/figures';
import { dateAndTime, duration } from '../../format/times';
import { gpus, KILL_CAUSES } from '../../format/words';
import type { Tone } from '../../ui/indicators';

export interface Step {
  title: string;
  tone: Tone;
  detail?: string;
  runId?: string | null;
}

/** An event as a step of its instance's story, or null if it is only bookkeeping. */
export function stepOf({ type, data }: ApiEvent): Step | null {
  switch (type) {
    case 'drover.instance.launching':
      return {
        title: `The ${data.actor} chose ${gpus(data)} at ${dph(data.dph)}${data.bid ? `, with a bid of ${bidUsd(data.bid)}` : ''}`,
        tone: 'info',
        detail: data.reason,
        runId: data.run_id,
      };
    case 'drover.instance.rented':
      return { title: `Rented on vast.ai as ${data.rental.vast_id}`, tone: 'info' };
    case 'drover.instance.create_postponed':
      return { title: 'vast.ai asked Drover to wait', tone: 'warn' };
    case 'drover.instance.adopted':
      return {
        title: `Rental ${data.rental.vast_id} was adopted`,
        tone: 'warn',
        detail: data.reason,
      };
    case 'drover.instance.imported':
      return { title: 'Imported from vast-manager', tone: 'neutral', detail: data.kill?.reason };
    case 'drover.instance.registered':
      return { title: `Registered as runner ${data.runner_id}`, tone: 'info' };
    case 'drover.instance.params_done':
      return { title: 'Fetched the proving parameters', tone: 'info' };
    case 'drover.instance.bench_done':
      return { title: `Passed its benchmark at ${rate(data.rate)} proofs/h`, tone: 'info' };
    case 'drover.instance.running': {
      if (data.from === 'draining')
        return { title: 'Taken back to work', tone: 'good', detail: data.reason };
      const boot = data.boot_s === null ? '' : `, ${duration(data.boot_s)} after its launch`;
      return { title: `Began to work${boot}`, tone: 'good' };
    }
    case 'drover.instance.draining':
      return { title: `The ${data.actor} drained it`, tone: 'warn', detail: data.reason };
    case 'drover.instance.outbid':
      return { title: 'Outbid', tone: 'warn' };
    case 'drover.instance.resumed':
      return { title: 'Got its GPUs back', tone: 'info' };
    case 'drover.instance.restarted':
      return { title: 'Began to work again', tone: 'good' };
    case 'drover.instance.bid_changed':
      return {
        title: `The ${data.actor} bid ${bidUsd(data.bid)}/h`,
        tone: 'info',
        detail: data.reason,
      };
    case 'drover.instance.bid_refused':
      return { title: 'vast.ai refused that bid', tone: 'warn', detail: data.reason };
    case 'drover.instance.held':
      return { title: `Held until ${dateAndTime(data.until)}`, tone: 'warn', detail: data.reason };
    case 'drover.instance.released':
      return { title: 'Released', tone: 'neutral' };
    case 'drover.instance.struck':
      return { title: 'Curio refused one of its proofs', tone: 'bad', detail: data.request_id };
    case 'drover.instance.suspended':
      return { title: 'Taken off jobs', tone: 'bad', detail: data.reason };
    case 'drover.instance.reinstated':
      return { title: 'Put back on jobs', tone: 'good' };
    case 'drover.instance.killed':
      return {
        title: `The ${data.actor} killed it: ${KILL_CAUSES[data.cause].toLowerCase()}`,
        tone: data.fault ? 'bad' : 'neutral',
        detail: data.reason,
      };
    case 'drover.instance.diagnosed':
      return { title: `Diagnosed: ${CAUSE_IN_WORDS[data.finding.cause]}`, tone: 'neutral' };
    case 'drover.instance.destroyed':
      return { title: 'Confirmed gone', tone: 'neutral', detail: data.reason };
    case 'drover.instance.unlinked':
      return { title: "Its rental is not this fleet's, and was left alone", tone: 'warn' };
    default:
      return null;
  }
}
