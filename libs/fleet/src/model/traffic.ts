import type { Settings } from '../settings';
import type { Offer } from './offer';

type Setup = Pick<Settings, 'worker_mode' | 'proof_kinds' | 'params_gb'>;

/** PoRep's parameters are 44 GiB and Snap's 33. A whole Curio node fetches 134. */
const PARAMS_GB = { porep: 47.3, 'porep,snap': 82.7, custom: 144 };

/** A PoRep's input of 51 MB, compressed, as in `npm run bench -- dispatch`. */
const JOB_GB = 0.018;

/** What a boot downloads. */
export const bootGb = ({ params_gb, worker_mode, proof_kinds }: Setup): number =>
  params_gb ?? PARAMS_GB[worker_mode === 'custom' ? 'custom' : proof_kinds];

export const bootUsd = (setup: Setup, offer: Pick<Offer, 'inet_down_cost'>): number =>
  bootGb(setup) * (offer.inet_down_cost ?? 0);

/** What a worker downloads from Drover for each proof. */
export const proofGb = ({ worker_mode }: Setup): number => (worker_mode === 'custom' ? 0 : JOB_GB);

/** An offer's speed is that of a test, which a long download does not keep up. */
const HEADROOM = 1.25;

/** Nobody waits less than this for a real download: such an image holds its parameters. */
const SHORTEST_DOWNLOAD_S = 300;

/** The Mbit/s at which a boot's parameters arrive before their deadline. */
export const leastInetDown = (settings: Settings): number =>
  settings.params_timeout_s < SHORTEST_DOWNLOAD_S
    ? 0
    : Math.ceil((HEADROOM * bootGb(settings) * 8000) / settings.params_timeout_s);
