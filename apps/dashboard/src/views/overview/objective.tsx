import { useApi } from '../../api/queries';
import { useIsAdmin } from '../../api/session';
import { Button } from '../../ui/button';
import { Notice } from '../../ui/feedback';
import { editObjective } from '../settings/dialogs';

export function ObjectiveNotice() {
  const unmet = useApi('objective').data?.unmet;
  const isAdmin = useIsAdmin();
  if (!unmet) return null;
  return (
    <Notice
      tone="warn"
      action={
        isAdmin && (
          <Button small onClick={() => editObjective(unmet.floor.settings)}>
            Review
          </Button>
        )
      }
    >
      <strong>{unmet.cause}</strong> {unmet.remedy}
    </Notice>
  );
}
