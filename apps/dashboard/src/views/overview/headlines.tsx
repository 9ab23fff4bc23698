import type { Overview } from '@drover/api';
import { Pencil } from 'lucide-react';
import { useIsAdmin } from '../../api/session';
import { dph, plural, rate, usd, whole } from '../../format/figures';
import { duration } from '../../format/times';
import { dotted } from '../../format/words';
import { IconButton } from '../../ui/button';
import { Badge, Meter, Stat } from '../../ui/indicators';
import { editBudget, editTarget } from '../settings/dialogs';

export function Headlines({ overview }: { overview: Overview }) {
  return (
    <div className="stats">
      <Capacity {...overview} />
      <Queue {...overview} />
      <Spend {...overview} />
      <Stat label="Cost per proof" value={usd(overview.usd_per_proof)} unit="over the last day">
        <Footnotes
          first={`${usd(overview.usd_per_proof_at_capacity)} with every worker busy`}
          second="Counts boots, idling and failures"
        />
      </Stat>
    </div>
  );
}

function Capacity({ capacity_proofs_hr, projected_proofs_hr, target_proofs_hr, states }: Overview) {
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
        first={dotted(
          `${whole(states.running)} running`,
          booting > 0 && `${whole(booting)} booting`,
          states.draining > 0 && `${whole(states.draining)} draining`,
        )}
        second={`${rate(projected_proofs_hr)} proofs/h projected`}
      />
    </Stat>
  );
}

function Queue({ demand }: Overview) {
  const { pending, running, arrivals_per_hr, completions_per_hr, oldest_wait_s } = demand;
  const oldest = pending && oldest_wait_s ? `oldest waits ${duration(oldest_wait_s, 1)}` : null;
  return (
    <Stat
      label="Queue"
      value={`${whole(pending)}${demand.capped ? '+' : ''}`}
      unit="waiting"
      action={demand.stale && demand.observed_at && <Badge tone="warn">Stale</Badge>}
    >
      {demand.observed_at ? (
        <Footnotes
          first={dotted(`${whole(running)} proving`, oldest)}
          second={`${rate(arrivals_per_hr)}/h arriving · ${rate(completions_per_hr)}/h done`}
        />
      ) : (
        <Footnotes first="No reading yet" second="The agent waits until there is one" />
      )}
    </Stat>
  );
}

function Spend({ budget }: Overview) {
  const { total_dph, max_dph, spent_today_usd, max_daily_usd, credit_usd } = budget;
  const nearly = total_dph > 0.9 * max_dph ? 'warn' : 'good';
  const cap = max_daily_usd === null ? '' : ` of ${usd(max_daily_usd)}`;
  return (
    <Stat
      label="Spend"
      value={dph(total_dph)}
      unit={`of ${dph(max_dph)}`}
      action={<Edit label="Edit the budget" onClick={editBudget} />}
    >
      <Meter
        label="Spend against the budget"
        value={total_dph}
        max={max_dph}
        tone={budget.breach ? 'bad' : nearly}
      />
      <Footnotes
        first={dotted(
          `${usd(spent_today_usd)}${cap} today`,
          credit_usd !== null && `${usd(credit_usd)} credit`,
        )}
        second={`${whole(budget.instances)} of ${plural(budget.max_instances, 'rental')}`}
      />
    </Stat>
  );
}

function Edit(props: { label: string; onClick: () => void }) {
  return useIsAdmin() && <IconButton icon={Pencil} {...props} />;
}

function Footnotes({ first, second }: { first: string; second: string }) {
  return (
    <div className="footnotes small">
      <div>{first}</div>
      <div className="muted">{second}</div>
    </div>
  );
}
