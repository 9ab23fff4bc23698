export const order = (offer_id = 1001, env = {}) => ({
  offer_id,
  image: 'example/prover:1',
  disk_gb: 250,
  label: 'ours',
  env,
  onstart: '',
});
