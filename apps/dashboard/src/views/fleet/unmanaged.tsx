import type { FleetView, Unmanaged } from '@drover/api';
import { CircleCheck } from 'lucide-react';
import { endOfBilling } from '../../api/outcomes';
import { api, useRole } from '../../api/session';
import { dph } from '../../format/figures';
import { dotted, gpus } from '../../format/words';
import { Button } from '../../ui/button';
import { Dialog, openDialog } from '../../ui/dialog';
import { Empty } from '../../ui/feedback';
import { Card, Item } from '../../ui/layout';

const describe = (rental: Unmanaged) =>
  dotted(`Rental ${rental.vast_id}`, gpus(rental), dph(rental.dph), rental.status);

export function UnmanagedRentals({ view }: { view: FleetView }) {
  const { unmanaged: rentals, other_fleets } = view;
  const mayAct = useRole('operator');
  return (
    <Card
      title="The rest of the account"
      unit="Drover leaves these alone, and they are outside its budget"
      flush
    >
      {rentals.length + other_fleets.length === 0 && (
        <Empty icon={CircleCheck} title="No other rentals" />
      )}
      <ul className="items">
        {rentals.map((rental) => (
          <Item
            key={rental.vast_id}
            meta={describe(rental)}
            actions={
              mayAct && (
                <Button small onClick={() => openDialog(<DestroyDialog rental={rental} />)}>
                  Destroy
                </Button>
              )
            }
          >
            {rental.label ?? 'No label'}
          </Item>
        ))}
        {other_fleets.map((rental) => (
          <Item key={rental.vast_id} meta={describe(rental)}>
            Managed by another Drover, fleet {rental.fleet_id}
          </Item>
        ))}
      </ul>
    </Card>
  );
}

function DestroyDialog({ rental }: { rental: Unmanaged }) {
  async function destroy() {
    const { killed } = await api().kill({ vast_id: rental.vast_id, force: true });
    return endOfBilling(`Killed rental ${rental.vast_id}.`, killed);
  }
  return (
    <Dialog
      title={`Destroy rental ${rental.vast_id}?`}
      confirm="Destroy"
      danger
      onConfirm={destroy}
    >
      <p>
        Drover did not rent this, and does not know what it runs. Everything on its disk is lost.
      </p>
      <ul className="items">
        <Item meta={describe(rental)}>{rental.label ?? 'No label'}</Item>
      </ul>
    </Dialog>
  );
}
