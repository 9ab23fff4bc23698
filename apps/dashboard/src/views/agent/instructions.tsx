import type { InstructionView } from '@drover/api';
import { useApi } from '../../api/queries';
import { api, useRole } from '../../api/session';
import { Button } from '../../ui/button';
import { Dialog, openDialog } from '../../ui/dialog';
import { Loaded } from '../../ui/feedback';
import { Card, Item } from '../../ui/layout';
import { Ago } from '../../ui/time';

export function Instructions() {
  const mayAct = useRole('operator');
  return (
    <Card title="Standing instructions" flush>
      <Loaded query={useApi('instructions')}>
        {({ instructions }) => (
          <ul className="items">
            {instructions.map((each) => (
              <Item
                key={each.id}
                meta={<Ago time={each.created_at} />}
                actions={
                  mayAct && (
                    <Button small onClick={() => openDialog(<WithdrawDialog {...each} />)}>
                      Withdraw
                    </Button>
                  )
                }
              >
                {each.text}
              </Item>
            ))}
            {instructions.length === 0 && (
              <Item>
                <span className="muted">
                  None. A message stays in the agent's context until you withdraw it.
                </span>
              </Item>
            )}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}

function WithdrawDialog({ id, text }: InstructionView) {
  const withdraw = () =>
    api()
      .withdraw({ id })
      .then(() => 'Withdrawn.');
  return (
    <Dialog title="Withdraw this instruction?" confirm="Withdraw" onConfirm={withdraw}>
      <p className="prose">{text}</p>
    </Dialog>
  );
}
