import { billInCents, place, type InstanceView } from '@drover/api';
import { useApi } from '../../api/queries';
import { Breakdown } from '../../charts/breakdown';
import { bidUsd, dph, perProof, rate, usd, whole } from '../../format/figures';
import { dateAndTime } from '../../format/times';
import { dotted, gpus, KILL_CAUSES, nameOf } from '../../format/words';
import { Loaded, Notice } from '../../ui/feedback';
import { Stat } from '../../ui/indicators';
import { Card, Page } from '../../ui/layout';
import { Ago, Countdown } from '../../ui/time';
import { byItem, byState } from '../costs/parts';
import { floorInWords } from '../fleet/bid';
import { awaited } from '../fleet/columns';
import { CommandButtons } from '../fleet/commands';
import { isLive, isStillBilling, StateBadge } from '../fleet/states';
import { LogViewer } from '../logs/viewer';
import { CuzkPanel } from './cuzk';
import { Diagnosis } from './diagnosis';
import { Hardware, Machine } from './hardware';
import './instance.css';
import { Story } from './story';

export function InstancePage({ uuid }: { uuid: string }) {
  return <Loaded query={useApi('instance', { uuid })}>{(row) => <Instance row={row} />}</Loaded>;
}

function Instance({ row }: { row: InstanceView }) {
  const bill = billInCents(row.bill);
  return (
    <Page
      title={nameOf(row)}
      about={
        <>
          <StateBadge row={row} />
          {dotted(
            row.own && 'Own machine',
            row.bid !== null && `Bid ${bidUsd(row.bid)}/h`,
            gpus(row),
            place(row.geolocation),
          )}
        </>
      }
      actions={<CommandButtons rows={[row]} />}
    >
      {isStillBilling(row) && (
        <Notice tone="bad">
          <strong>Killed but still billing, at {dph(row.dph)}.</strong> Drover keeps trying until
          vast.ai confirms that the rental is gone.
        </Notice>
      )}
      {row.outbid_at && (
        <Notice tone="info">
          <strong>Outbid since {dateAndTime(row.outbid_at)}.</strong> It gets no jobs, pays for its
          disk only, and resumes when its bid leads again. {floorInWords(row)}
        </Notice>
      )}
      {row.suspended && isLive(row) && (
        <Notice tone="warn">
          <strong>It gets no jobs:</strong> {row.suspended}.
        </Notice>
      )}
      <div className="stats">
        <Fate row={row} />
        <Stat
          label="Benchmark"
          value={rate(row.bench_rate)}
          unit={`proofs/h, min ${rate(row.min_rate)}`}
        />
        <Stat
          label="Proofs"
          value={whole(row.usage.proofs)}
          unit={
            row.usage.proofs > 0 && `at about ${perProof(row.bill.total / row.usage.proofs)} each`
          }
        >
          {row.proofs_failed !== null && (
            <p className="muted small">
              {dotted(
                `${whole(row.proofs_failed)} failed`,
                row.measured_rate !== null && `measured at ${rate(row.measured_rate)} proofs/h`,
              )}
            </p>
          )}
        </Stat>
        <Stat
          label="Estimate"
          value={usd(bill.total)}
          unit={`at ${dph(row.dph)}${row.outbid ? ' when it runs' : ''}`}
        >
          {!row.own && (
            <p className="muted small">
              {row.billed_usd === null
                ? 'No charge read from vast.ai yet'
                : `${usd(row.billed_usd)} billed by vast.ai so far`}
            </p>
          )}
        </Stat>
      </div>
      <div className="columns lopsided">
        <div className="stack">
          <Diagnosis row={row} />
          {isLive(row) && !row.outbid && <CuzkPanel heartbeat={row.heartbeat} />}
          <Story row={row} />
          {row.machine_id !== null && <Machine id={row.machine_id} />}
        </div>
        <div className="stack">
          <Hardware row={row} />
          <Card title="Estimate in parts" actions={<strong>{usd(bill.total)}</strong>}>
            <Breakdown parts={byState(bill.by_state)} />
            <Breakdown parts={byItem(bill.by_item)} />
          </Card>
        </div>
      </div>
      <LogViewer uuid={row.uuid} />
    </Page>
  );
}

function Fate({ row: { kill, held_until, deadline } }: { row: InstanceView }) {
  if (kill)
    return (
      <Stat
        label="Killed"
        value={<Ago time={kill.at} />}
        unit={KILL_CAUSES[kill.cause].toLowerCase()}
      />
    );
  if (held_until)
    return (
      <Stat
        label="Held"
        value={<Countdown to={held_until} />}
        unit={`until ${dateAndTime(held_until)}`}
      />
    );
  if (!deadline) return <Stat label="Deadline" value="None" />;
  return <Stat label="Deadline" value={<Countdown to={deadline.at} />} unit={awaited(deadline)} />;
}
