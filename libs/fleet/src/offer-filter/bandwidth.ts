import type { Settings } from '../settings';
import { bootGb } from '../money/traffic';

/** An offer's speed is that of a test, which a long download does not keep up. */
const HEADROOM = 1.25;

/** Nobody waits less than this for a real download: such an image holds its parameters. */
const SHORTEST_DOWNLOAD_S = 300;

/** The Mbit/s at which a boot's parameters arrive before their deadline. */
export const leastInetDown = (settings: Settings): number =>
  settings.params_timeout_s < SHORTEST_DOWNLOAD_S
    ? 0
    : Math.ceil((HEADROOM * bootGb(settings) * 8000) / settings.params_timeout_s);
