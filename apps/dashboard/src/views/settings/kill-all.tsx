import { useState } from 'react';
import { endOfBilling } from '../../api/outcomes';
import { api } from '../../api/session';
import { plural } from '../../format/figures';
import { Button } from '../../ui/button';
import { Dialog, openDialog } from '../../ui/dialog';
import { Field } from '../../ui/fields';
import { Card, Item } from '../../ui/layout';

const PHRASE = 'kill all';
const EFFECT =
  'Sets the mode to observe, then destroys every instance. Proofs in progress are lost.';

export function KillAll() {
  const ask = () => openDialog(<KillAllDialog />);
  return (
    <Card title="Emergency stop" flush>
      <ul>
        <Item
          actions={
            <Button variant="danger" onClick={ask}>
              Kill everything
            </Button>
          }
        >
          {EFFECT}
        </Item>
      </ul>
    </Card>
  );
}

function KillAllDialog() {
  const [typed, setTyped] = useState('');
  async function killAll() {
    const { killed } = await api().killAll();
    return endOfBilling(
      killed.length > 0
        ? `Killed ${plural(killed.length, 'instance')}.`
        : 'Nothing was left to kill.',
    );
  }
  return (
    <Dialog
      title="Kill everything?"
      confirm="Kill everything"
      danger
      disabled={typed.trim().toLowerCase() !== PHRASE}
      onConfirm={killAll}
    >
      <p>{EFFECT}</p>
      <Field label={`Type “${PHRASE}” to confirm`} value={typed} onChange={setTyped} />
    </Dialog>
  );
}
