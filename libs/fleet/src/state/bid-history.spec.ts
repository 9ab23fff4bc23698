import { bidHistoryAt, DAY, HOUR, MINUTE } from '..';
import { OUTBID } from '../testing/samples';
import { Scenario } from '../testing/scenario';

function bidding() {
  const drover = new Scenario();
  const uuid = drover.boot(drover.rented(1, { bid: 0.3 }));
  const showAfter = (span, status = {}) => {
    drover.now += span;
    drover.lookUp(1, drover.row(uuid, { is_bid: true, dph_base: 0.3, dph_total: 0.35, ...status }));
  };
  const history = () => bidHistoryAt(drover.fleet.bid_history, drover.now);
  return { drover, uuid, showAfter, history };
}

const about = (open, hours, ended) => ({
  open,
  hours: expect.closeTo(hours, 1),
  ended: expect.closeTo(ended, 1),
});

describe('the history of bids', () => {
  it('counts the time held and outbid, and what ended each, through a step of the clock', () => {
    const { drover, showAfter, history } = bidding();
    drover.running(2);
    showAfter(30 * MINUTE, OUTBID);
    drover.stepClock(5 * HOUR);
    showAfter(15 * MINUTE);
    expect(history()).toMatchObject({ held: about(1, 0.5, 1), outbid: about(0, 0.25, 1) });
  });

  it('takes a kill for neither a loss nor a resumption', () => {
    const [held, lost] = [bidding(), bidding()];
    lost.showAfter(MINUTE, OUTBID);
    for (const { drover, uuid } of [held, lost]) drover.send('operator.kill', { uuid });
    expect(held.history()).toMatchObject({ held: about(0, 0, 0), outbid: about(0, 0, 0) });
    expect(lost.history()).toMatchObject({ held: about(0, 0, 1), outbid: about(0, 0, 0) });
  });

  it('fades within a week', () => {
    const { drover, showAfter, history } = bidding();
    showAfter(HOUR, OUTBID);
    drover.now += 7 * DAY;
    expect(history().held).toEqual(about(0, 0, 0));
  });
});
