import { parseRequest } from './config';

describe('the words of drover config', () => {
  it.each([
    [[], { get: [] }],
    [['max_dph'], { get: ['max_dph'] }],
    [['get', 'max-dph'], { get: ['max_dph'] }],
    [['max_dph=2.5', 'mode=auto'], { set: { max_dph: 2.5, mode: 'auto' } }],
    [['set', 'max_dph', '0', 'min_rate=40'], { set: { max_dph: 0, min_rate: 40 } }],
    [
      ['set', 'offer_filter', 'dph<=0.5 num_gpus=1'],
      { set: { offer_filter: 'dph<=0.5 num_gpus=1' } },
    ],
    [['offer_filter=dph<=0.5'], { set: { offer_filter: 'dph<=0.5' } }],
    [['image=2024'], { set: { image: '2024' } }],
    [['image=null', 'max_daily_usd=none'], { set: { image: null, max_daily_usd: null } }],
    [['max_launches_per_15m=none'], { set: { max_launches_per_15m: null } }],
    [['wait_slo_s=90m'], { set: { wait_slo_s: 5400 } }],
  ])('reads %j', (words, request) => {
    expect(parseRequest(words)).toEqual(request);
  });

  it.each([
    [['max_dhp=1'], 'There is no setting "max_dhp"'],
    [['constructor=1'], 'There is no setting'],
    [['max_dph='], 'max_dph cannot be ""'],
    [['max_dph=1,5'], 'It must be a number.'],
    [['max_dph=5m'], 'It must be a number.'],
    [['max_dph=-1'], 'It must be at least 0.'],
    [['mode=on'], 'It must be observe, approve or auto.'],
    [['set', 'max_dph'], '"max_dph" has no value'],
    [['max_dph', '5'], 'KEY=VALUE'],
    [['set'], 'has no value'],
  ])('refuses %j', (words, complaint) => {
    expect(() => parseRequest(words)).toThrow(complaint);
  });
});
