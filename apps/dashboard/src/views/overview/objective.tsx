import { useApi } from '../../api/queries';
import { useRole } from '../../api/session';
import { Button } from '../../ui/button';
import { Notice } from '../../ui/feedback';
import { editObjective } from '../settings/dialogs';

export function ObjectiveNotice() {
  const unmet = useApi('objective').data?.unmet;
  const isAdmin = useRole('admin');
  if (!unmet) return null;
  return (
    <Notice tone="warn">
      <p>{unmet.cause}</p>
      <p>
        <strong>{unmet.remedy}</strong>{' '}
        {isAdmin && (
          <Button small onClick={() => editObjective(unmet.floor.settings, unmet.remedy)}>
            Review the floor
          </Button>
        )}
      </p>
    </Notice>
  );
}
