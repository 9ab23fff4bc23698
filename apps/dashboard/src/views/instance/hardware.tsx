import type { InstanceView } from '@drover/api';
import { useApi } from '../../api/queries';
import { celsius, gigabytes, megabytes, percent, plural, rate, whole } from '../../format/figures';
import { dateAndTime } from '../../format/times';
import { dotted, gpus } from '../../format/words';
import { CopyButton } from '../../ui/button';
import { Badge } from '../../ui/indicators';
import { Card, Facts, Item } from '../../ui/layout';
import { CopySsh } from '../fleet/columns';
import { isLive } from '../fleet/states';
import { MachineButtons } from '../machines/dialogs';
import { NoteItem } from '../machines/notes';

export function Hardware({ row }: { row: InstanceView }) {
  const { rental, listing, launch } = row;
  const offer = launch?.offer;
  const download = listing?.inet_down_mbps ?? offer?.inet_down;
  const reliability = listing?.reliability ?? offer?.reliability;
  const live = isLive(row) && {
    'GPU load': dotted(percent(row.gpu_util), row.gpu_temp !== null && celsius(row.gpu_temp)),
    'RAM in use': gigabytes(row.mem_usage_gb),
    'Disk free': gigabytes(row.heartbeat?.host?.disk_free_gb),
    Status: row.status_msg,
  };
  return (
    <Card title="Hardware">
      <Facts
        facts={{
          GPU: `${gpus(row)}, ${megabytes(rental?.gpu_ram_mb ?? offer?.gpu_ram)}`,
          CPU: rental?.cpu_name ?? offer?.cpu_name,
          RAM: megabytes(rental?.cpu_ram_mb ?? offer?.cpu_ram),
          Download: download && `${whole(download)} Mbit/s`,
          Driver: listing?.driver_version ?? offer?.driver_version,
          Reliability: reliability && `${rate(100 * reliability)}%`,
          ...live,
          Image: listing?.image ?? launch?.image,
          Rental: row.vast_id,
          UUID: (
            <span className="copyable">
              <code>{row.uuid}</code>
              <CopyButton text={row.uuid} label="Copy the uuid" />
            </span>
          ),
          ...(row.ssh_cmd &&
            !row.destroyed && {
              SSH: (
                <span className="copyable">
                  <code>{row.ssh_cmd}</code>
                  <CopySsh row={row} />
                </span>
              ),
            }),
        }}
      />
    </Card>
  );
}

export function Machine({ id }: { id: number }) {
  const machine = useApi('machines').data?.machines.find(
    ({ machine_id }) => machine_id === String(id),
  );
  const notes = useApi('notes', { machine_id: id }).data?.notes ?? [];
  const { ban, cooling_until, failures = 0 } = machine ?? {};
  return (
    <Card
      title={`Machine ${id}`}
      flush
      actions={<MachineButtons machineId={id} banned={Boolean(ban)} worded />}
    >
      <ul className="items">
        <Item actions={ban && <Badge tone="bad">Banned</Badge>} meta={ban?.reason}>
          {dotted(
            plural(failures, 'failure'),
            plural(notes.length, 'note'),
            !ban && cooling_until && `skipped until ${dateAndTime(cooling_until)}`,
          )}
        </Item>
        {notes.map((note) => (
          <NoteItem key={note.id} note={note} />
        ))}
      </ul>
    </Card>
  );
}
