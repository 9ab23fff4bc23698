import { useState } from 'react';
import { useApi, useCommand } from '../../api/queries';
import { useRole } from '../../api/session';
import { Button } from '../../ui/button';
import { Field } from '../../ui/fields';
import { Card } from '../../ui/layout';

export function Runbook() {
  const saved = useApi('runbook').data?.text;
  const [typed, setTyped] = useState<string>();
  const text = typed ?? saved ?? '';
  // Once it is saved, the field follows the server again.
  if (typed !== undefined && typed === saved) setTyped(undefined);
  const save = useCommand((client) => client.setRunbook({ text }), 'Runbook saved.');
  const isAdmin = useRole('admin');
  const isChanged = saved !== undefined && text !== saved;
  return (
    <Card
      title="Runbook"
      actions={
        isChanged && (
          <Button small variant="primary" {...save}>
            Save runbook
          </Button>
        )
      }
    >
      <Field
        label="Your part of the runbook"
        hint="What the model should know about your cluster. It cannot loosen the budget."
        rows={5}
        value={text}
        onChange={setTyped}
        disabled={!isAdmin || saved === undefined}
      />
    </Card>
  );
}
