import type { SetupStep } from '@drover/api';
import { Circle, CircleCheck } from 'lucide-react';
import { useRole } from '../../api/session';
import { Button } from '../../ui/button';
import { Card, Item } from '../../ui/layout';
import { editBudget, editImage, editTarget } from '../settings/dialogs';
import { askForMode } from '../settings/mode-switch';

const EDITORS: Partial<Record<SetupStep['key'], { label: string; onClick: () => void }>> = {
  image: { label: 'Set the image', onClick: editImage },
  budget: { label: 'Set a budget', onClick: editBudget },
  target: { label: 'Set a target', onClick: editTarget },
  mode: { label: 'Switch to approve', onClick: () => askForMode('approve') },
};

export function Setup({ steps }: { steps: SetupStep[] }) {
  const isAdmin = useRole('admin');
  const left = steps.filter(({ done }) => !done);
  if (left.length === 0) return null;
  // A fleet may stay in observe for long, and then one line is enough.
  const shown = left.every(({ key }) => key === 'mode') ? left : steps;
  const progress = `${steps.length - left.length} of ${steps.length} done`;
  return (
    <Card title="Still to set up" flush actions={<span className="muted">{progress}</span>}>
      <ul className="items">
        {shown.map(({ key, done, what, how }) => {
          const editor = isAdmin && !done && EDITORS[key];
          return (
            <Item
              key={key}
              lead={
                done ? (
                  <CircleCheck className="toned" data-tone="good" role="img" aria-label="Done" />
                ) : (
                  <Circle className="muted" role="img" aria-label="To do" />
                )
              }
              meta={!done && how}
              actions={
                editor && (
                  <Button small onClick={editor.onClick}>
                    {editor.label}
                  </Button>
                )
              }
            >
              <span className={done ? 'muted' : undefined}>{what}</span>
            </Item>
          );
        })}
      </ul>
    </Card>
  );
}
