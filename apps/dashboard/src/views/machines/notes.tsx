import type { NoteView } from '@drover/api';
import { Plus, StickyNote, Trash2 } from 'lucide-react';
import { useApi } from '../../api/queries';
import { api, useRole } from '../../api/session';
import { Button, IconButton } from '../../ui/button';
import { Dialog, openDialog } from '../../ui/dialog';
import { Empty, Loaded } from '../../ui/feedback';
import { Card, Item } from '../../ui/layout';
import { LinkedText } from '../../ui/linked-text';
import { Ago } from '../../ui/time';
import { NoteDialog } from './dialogs';

export function Notes() {
  const add = useRole('operator') && (
    <Button small icon={Plus} onClick={() => openDialog(<NoteDialog />)}>
      Add a note
    </Button>
  );
  return (
    <Card title="Notes on machines" flush actions={add}>
      <Loaded query={useApi('notes')}>
        {({ notes }) =>
          notes.length > 0 ? (
            <ul className="items">
              {notes.map((note) => (
                <NoteItem key={note.id} note={note} />
              ))}
            </ul>
          ) : (
            <Empty icon={StickyNote} title="No notes yet">
              You and the agent leave notes on machines here. It reads them before it rents.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

export function NoteItem({ note }: { note: NoteView }) {
  const remove = useRole('operator') && (
    <IconButton
      label="Delete the note"
      icon={Trash2}
      onClick={() => openDialog(<DeleteDialog note={note} />)}
    />
  );
  return (
    <Item
      meta={
        <>
          Machine {note.machine_id} · {note.author} · <Ago time={note.created_at} />
        </>
      }
      actions={remove}
    >
      <LinkedText text={note.note} />
    </Item>
  );
}

function DeleteDialog({ note }: { note: NoteView }) {
  const remove = () =>
    api()
      .removeNote({ id: note.id })
      .then(() => 'Note deleted.');
  return (
    <Dialog title="Delete this note?" confirm="Delete" danger onConfirm={remove}>
      <p className="prose">{note.note}</p>
    </Dialog>
  );
}
