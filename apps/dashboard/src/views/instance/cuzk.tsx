import type { InstanceView } from '@drover/api';
import type { ReactNode } from 'react';
import { bytes, whole } from '../../format/figures';
import { duration } from '../../format/times';
import { dotted } from '../../format/words';
import { Badge, Dot, Meter } from '../../ui/indicators';
import { Card, Facts } from '../../ui/layout';
import { Ago } from '../../ui/time';
import { CuzkStatus } from './cuzk-status';

export function CuzkPanel({ heartbeat }: Pick<InstanceView, 'heartbeat'>) {
  const state = heartbeat && (
    <>
      <span className="muted small">
        heard <Ago time={heartbeat.time} />
      </span>
      <Badge tone={heartbeat.prover_up ? 'good' : 'warn'}>
        {heartbeat.prover_up ? 'Up' : 'Not running'}
      </Badge>
    </>
  );
  return (
    <Card title="Prover" unit="cuzk" actions={state}>
      {heartbeat?.cuzk ? (
        <Status {...CuzkStatus.parse(heartbeat.cuzk)} />
      ) : (
        <p className="muted">
          Its memory, pipelines and GPU workers show here once its heartbeats carry cuzk's status.
        </p>
      )}
    </Card>
  );
}

function Status({ memory, synthesis, pipelines, gpu_workers, counters, uptime_secs }: CuzkStatus) {
  return (
    <div className="cuzk">
      <Part title="Memory and synthesis">
        <Gauge label="Memory" value={memory.used_bytes} max={memory.total_bytes} format={bytes} />
        <Gauge label="Synthesis" value={synthesis.active} max={synthesis.max_concurrent} />
      </Part>
      <Part title="Counters">
        <Facts
          facts={{
            Completed: whole(counters.total_completed),
            Failed: whole(counters.total_failed),
            Queued: whole(counters.queue_depth),
            Uptime: duration(uptime_secs),
          }}
        />
      </Part>
      <Part title="Pipelines">
        {pipelines.length === 0 && <span className="muted">No proof in progress</span>}
        {pipelines.map((job, index) => (
          <Gauge
            key={index}
            label={dotted(job.job_id ?? job.proof_kind, duration(job.started_secs_ago))}
            value={job.partitions_done}
            max={job.total_partitions}
          />
        ))}
      </Part>
      <Part title="GPU workers">
        {gpu_workers.map((worker, index) => (
          <div key={index} className="row">
            <Dot tone={worker.state === 'proving' ? 'good' : 'neutral'} />
            GPU {whole(worker.gpu_ordinal)}
            <span className="muted">
              {dotted(
                worker.state,
                worker.current_job,
                worker.current_partition !== null && `part ${worker.current_partition}`,
              )}
            </span>
          </div>
        ))}
      </Part>
    </div>
  );
}

function Part({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div className="stack tight">
      <h3 className="muted small">{title}</h3>
      {children}
    </div>
  );
}

function Gauge(props: {
  label: string;
  value: number | null;
  max: number | null;
  format?: typeof whole;
}) {
  const { label, value, max, format = whole } = props;
  return (
    <div className="gauge">
      <span>{label}</span>
      <span className="muted">
        {format(value)} of {format(max)}
      </span>
      <Meter label={label} value={value ?? 0} max={max ?? 0} tone="info" />
    </div>
  );
}
