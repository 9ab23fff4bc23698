const KIB = 1024;
const MIB = 1024 * KIB;

/** So much at once, and then so much a second. */
export interface Rate {
  burst: number;
  perSecond: number;
}

/** Each gateway counts for itself. docs/reference/api.md states these. */
export const LIMITS = {
  /** worker.sh sends at most 100 kB of cuzk's status. */
  jsonBytes: 128 * KIB,
  jsonDepth: 32,
  /** As in vast-manager, the rest of a longer push is dropped. */
  logPushKeptBytes: 256 * KIB,
  logPushBytes: MIB,
  logLines: 10_000,
  requestMs: 30_000,

  worker: {
    requests: { burst: 500, perSecond: 50 },
    logBytes: { burst: 8 * MIB, perSecond: 32 * KIB },
    /** Room for worker.sh's largest, every 30 s. */
    heartbeatBytes: { burst: MIB, perSecond: 4 * KIB },
  },
  /** For all the workers at one address that have no token of their own. */
  address: {
    logBytes: { burst: 128 * MIB, perSecond: 2 * MIB },
    commandsAtOnce: 32,
    commandsWaiting: 2000,
  },
  /** Of LOGS and of TELEMETRY, for each shared token: what a trim leaves, and what may come before the next. */
  share: { kept: 3 / 16, unchecked: 1 / 16 },

  subscribers: 5000,
  subscriberBacklogBytes: MIB,
};
