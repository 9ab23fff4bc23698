import { DEFAULT_SETTINGS } from '@drover/fleet';

export const TERMS = { filter: DEFAULT_SETTINGS.offer_filter, disk_gb: 250 };

export const anOrder = (details = {}) => ({
  offer_id: 1001,
  image: 'example/prover:1',
  disk_gb: 250,
  label: 'drover-test',
  env: { DROVER_TOKEN: 'worker-token-8f3a91c2d7', CURIO_DB_PASSWORD: 'pa"ss word/77' },
  onstart: 'curl -H "x-secret: onstart-secret-5521" https://drover.example/worker.sh | sh',
  ...details,
});
