import type { InputOf } from '@drover/api';
import { DAY, rfc3339 } from '@drover/fleet';
import { useState } from 'react';
import { useChoiceParam, useParam } from '../../ui/address';
import { Choice, Field } from '../../ui/fields';
import { serverNow } from '../../ui/time';

export type Period = Pick<InputOf<'costs'>, 'from' | 'to' | 'month'>;

const KINDS = [
  { value: '1', label: '24h' },
  { value: '7', label: '7d' },
  { value: '30', label: '30d' },
  { value: 'month', label: 'Month' },
  { value: 'dates', label: 'Dates' },
  { value: 'all', label: 'All' },
] as const;

/** What the controls hold. Days are UTC dates, and the last is included. */
interface Chosen {
  kind: (typeof KINDS)[number]['value'];
  at: number;
  month: string;
  first: string;
  last: string;
}

export function useChosenPeriod(): [Chosen, (chosen: Chosen) => void] {
  const [at, setAt] = useState(serverNow);
  const thisMonth = rfc3339(at).slice(0, 7);
  const [kind, setKind] = useChoiceParam('period', KINDS, '30');
  const [month, setMonth] = useChoiceParam('month', monthsUpTo(at), thisMonth);
  const [first, setFirst] = useParam('first', `${thisMonth}-01`);
  const [last, setLast] = useParam('last', rfc3339(at).slice(0, 10));
  function choose(chosen: Chosen) {
    setAt(chosen.at);
    setKind(chosen.kind);
    setMonth(chosen.month);
    setFirst(chosen.first);
    setLast(chosen.last);
  }
  return [{ kind, at, month, first, last }, choose];
}

export function periodOf({ kind, at, month, first, last }: Chosen): Period {
  if (kind === 'all') return {};
  if (kind === 'month') return { month };
  if (kind !== 'dates') return { from: rfc3339(at - Number(kind) * DAY) };
  const end = Date.parse(last) + DAY;
  return { from: first || undefined, to: end ? rfc3339(end) : undefined };
}

/** Not every browser has an input for a month. Earlier ones are reached by their dates. */
const monthsUpTo = (at: number) =>
  Array.from({ length: 24 }, (_, back) => {
    const now = new Date(at);
    return rfc3339(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - back)).slice(0, 7);
  });

interface Props {
  chosen: Chosen;
  onChange: (chosen: Chosen) => void;
}

export const PeriodChoice = ({ chosen, onChange }: Props) => (
  <Choice
    label="Period"
    options={KINDS}
    value={chosen.kind}
    onChange={(kind) => onChange({ ...chosen, kind, at: serverNow() })}
  />
);

export function PeriodFields({ chosen, onChange }: Props) {
  const bound = (field: 'month' | 'first' | 'last') => ({
    value: chosen[field],
    onChange: (value: string) => onChange({ ...chosen, [field]: value }),
  });
  if (chosen.kind === 'month') {
    return (
      <div className="row">
        <Field label="Month (UTC)" choices={monthsUpTo(chosen.at)} {...bound('month')} />
      </div>
    );
  }
  return chosen.kind === 'dates' ? (
    <div className="row">
      <Field label="First day (UTC)" type="date" max={chosen.last} {...bound('first')} />
      <Field label="Last day (UTC)" type="date" min={chosen.first} {...bound('last')} />
    </div>
  ) : null;
}
