import type { ReplyOf } from '@drover/api';
import { Role } from '@drover/fleet';
import { KeyRound, Plus } from 'lucide-react';
import { useState } from 'react';
import { useApi } from '../../api/queries';
import { api } from '../../api/session';
import { Button, CopyButton } from '../../ui/button';
import { Dialog, openDialog } from '../../ui/dialog';
import { Empty, Loaded, Notice } from '../../ui/feedback';
import { Field } from '../../ui/fields';
import { Badge } from '../../ui/indicators';
import { Card, Item } from '../../ui/layout';
import { Ago } from '../../ui/time';

type Made = ReplyOf<'createToken'>;

const MAY: Record<Role, string> = {
  viewer: 'Reads everything but the tokens, and changes nothing.',
  operator: 'Also approves, launches, drains, kills, holds and writes notes.',
  admin: 'Also changes the settings and the tokens.',
};

export function Tokens() {
  const [made, setMade] = useState<Made>();
  const query = useApi('tokens');
  const create = query.data && (
    <Button small icon={Plus} onClick={() => openDialog(<CreateDialog onMade={setMade} />)}>
      New token
    </Button>
  );
  return (
    <>
      {made && query.data?.tokens.some(({ name }) => name === made.name) && <NewToken {...made} />}
      <Card title="Named tokens" flush actions={create}>
        <Loaded query={query}>
          {({ tokens }) =>
            tokens.length > 0 ? (
              <ul className="items">
                {tokens.map((token) => (
                  <TokenItem key={token.name} {...token} />
                ))}
              </ul>
            ) : (
              <Empty icon={KeyRound} title="No named tokens">
                Give each person and program its own. Events and the thread then say who acted.
              </Empty>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}

function NewToken({ name, token }: Made) {
  return (
    <Notice tone="info" action={<CopyButton text={token} label="Copy the token" />}>
      <strong>Copy the token of {name} now.</strong> It is not shown again: <code>{token}</code>
    </Notice>
  );
}

function TokenItem({ name, role, created_at, created_by }: ReplyOf<'tokens'>['tokens'][number]) {
  const revoke = () =>
    api()
      .revokeToken({ name })
      .then(() => `The token of ${name} no longer works.`);
  const ask = () =>
    openDialog(
      <Dialog title={`Revoke the token of ${name}?`} confirm="Revoke" danger onConfirm={revoke}>
        <p>It stops working at once, and whoever uses it is signed out.</p>
      </Dialog>,
    );
  return (
    <Item
      meta={
        <>
          Made <Ago time={created_at} />
          {created_by && ` by ${created_by}`}
        </>
      }
      actions={
        <Button small aria-label={`Revoke ${name}`} onClick={ask}>
          Revoke
        </Button>
      }
    >
      <strong>{name}</strong> <Badge>{role}</Badge>
    </Item>
  );
}

function CreateDialog({ onMade }: { onMade: (made: Made) => void }) {
  const [name, setName] = useState('');
  const [role, setRole] = useState<Role>('viewer');
  async function create() {
    onMade(await api().createToken({ name: name.trim(), role }));
    return 'Token made.';
  }
  return (
    <Dialog title="New token" confirm="Make the token" onConfirm={create}>
      <Field
        label="Name"
        hint="Whose it is, in one word."
        required
        value={name}
        onChange={setName}
      />
      <Field
        label="Role"
        hint={MAY[role]}
        choices={Role.options}
        value={role}
        onChange={(chosen) => setRole(chosen as Role)}
      />
    </Dialog>
  );
}
