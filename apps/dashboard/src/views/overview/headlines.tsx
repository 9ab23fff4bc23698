import type { Overview } from '@drover/api';
import { Pencil } from 'lucide-react';
import { useRole } from '../../api/session';
import { allowedDph } from '../../format/budget';
import { dph, perProof, plural, rate, usd, whole } from '../../format/figures';
import { calendarDay, duration, minuteOfDay } from '../../format/times';
import { IconButton } from '../../ui/button';
import { Badge, Meter, Stat } from '../../ui/indicators';
import { editBudget, editTarget } from '../settings/dialogs';

export function Headlines({ overview }: { overview: Overview }) {
  return (
    <div className="stats">
      <Capacity {...overview} />
      <Queue {...overview} />
      <Spend {...overview} />
      <Stat
        label="Cost per proof"
        value={perProof(overview.usd_per_proof)}
        unit="last 24h, estimated"
      >
        <Footnotes
          first={[`${perProof(overview.usd_per_proof_at_capacity)} at full load`]}
          second={['with no idling or boots']}
        />
      </Stat>
    </div>
  );
}

function Capacity(overview: Overview) {
  const { capacity_proofs_hr, projected_proofs_hr, target_proofs_hr, states, bids } = overview;
  const booting = states.launching + states.registered + states.params_done + states.bench_done;
  return (
    <Stat
      label="Capacity"
      value={rate(capacity_proofs_hr)}
      unit={`of ${rate(target_proofs_hr)} proofs/h`}
      action={<Edit label="Edit the target" onClick={editTarget} />}
    >
      <Meter
        label="Capacity against the target"
        value={capacity_proofs_hr}
        expected={projected_proofs_hr}
        max={target_proofs_hr}
      />
      <Footnotes
        first={[
          `${whole(states.running)} running`,
          booting > 0 && `${whole(booting)} booting`,
          states.draining > 0 && `${whole(states.draining)} draining`,
          bids.outbid > 0 && `${whole(bids.outbid)} outbid`,
        ]}
        second={[`${rate(projected_proofs_hr)} proofs/h projected`]}
      />
    </Stat>
  );
}

function Queue({ demand }: Overview) {
  const { pending, running, arrivals_per_hr, completions_per_hr, oldest_wait_s } = demand;
  const oldest = pending && oldest_wait_s ? `oldest ${duration(oldest_wait_s, 1)}` : null;
  return (
    <Stat
      label="Queue"
      value={`${whole(pending)}${demand.capped ? '+' : ''}`}
      unit="waiting"
      action={demand.stale && demand.observed_at && <Badge tone="warn">Stale</Badge>}
    >
      {demand.observed_at ? (
        <Footnotes
          first={[`${whole(running)} proving`, oldest]}
          second={[
            arrivals_per_hr !== null && `${rate(arrivals_per_hr)}/h in`,
            completions_per_hr !== null && `${rate(completions_per_hr)}/h done`,
          ]}
        />
      ) : (
        <Footnotes first={['No reading yet']} second={['The agent waits for one']} />
      )}
    </Stat>
  );
}

/** The cap that the fleet meets first: in words, and as how much of it is used. */
function bindingCap(budget: Overview['budget']) {
  const { total_dph, tightest, runs_out } = budget;
  const periodOf = (cap: string) => (cap === 'max_daily_usd' ? 'day' : 'month');
  if (runs_out) {
    const period = periodOf(runs_out.cap);
    const [value, max] =
      period === 'day'
        ? [budget.spent_today_usd, budget.max_daily_usd]
        : [budget.spent_month_usd, budget.max_monthly_usd];
    const when = `${calendarDay(runs_out.at)}, ${minuteOfDay(runs_out.at)}`;
    return { words: `until the ${period}'s budget runs out, ${when}`, value, max: max ?? 0 };
  }
  const max = allowedDph(budget);
  const words =
    tightest === 'max_dph'
      ? `of ${dph(max)}`
      : `of the ${dph(max)} that the ${periodOf(tightest)} allows`;
  return { words, value: total_dph, max };
}

function Spend({ budget, bids }: Overview) {
  const { total_dph, spent_today_usd, max_daily_usd, credit_usd } = budget;
  const { spent_month_usd, max_monthly_usd, runs_out } = budget;
  const { words, value, max } = bindingCap(budget);
  const nearly = runs_out || value > 0.9 * max ? 'warn' : 'good';
  const cap = max_daily_usd === null ? '' : ` of ${usd(max_daily_usd)}`;
  return (
    <Stat
      label="Spend"
      value={dph(total_dph)}
      unit={words}
      action={<Edit label="Edit the budget" onClick={editBudget} />}
    >
      <Meter
        label="Spend against the budget"
        {...{ value, max }}
        expected={runs_out ? max : 0}
        tone={budget.breach ? 'bad' : nearly}
      />
      <Footnotes
        first={[
          `${usd(spent_today_usd)}${cap} today`,
          max_monthly_usd !== null &&
            `${usd(spent_month_usd)} of ${usd(max_monthly_usd)} this month`,
          `${whole(budget.instances)} of ${plural(budget.max_instances, 'rental')}`,
        ]}
        second={[
          'estimated, or as billed if more',
          credit_usd !== null && `${usd(credit_usd)} of credit`,
          bids.outbid > 0 && 'counts the outbid in full',
        ]}
      />
    </Stat>
  );
}

function Edit(props: { label: string; onClick: () => void }) {
  return useRole('admin') && <IconButton icon={Pencil} {...props} />;
}

type Remarks = (string | false | null)[];

function Footnotes({ first, second }: { first: Remarks; second: Remarks }) {
  const spans = (remarks: Remarks) =>
    remarks.map((remark) => remark && <span key={remark}>{remark}</span>);
  return (
    <div className="footnotes small">
      <div>{spans(first)}</div>
      <div className="muted">{spans(second)}</div>
    </div>
  );
}
