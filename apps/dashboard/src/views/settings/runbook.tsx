import { cache } from '../../api/cache';
import { useApi } from '../../api/queries';
import { api, useRole } from '../../api/session';
import { keptEdits, useEdits } from '../../ui/edits';
import { Field } from '../../ui/fields';
import { Card } from '../../ui/layout';

const EDITS = keptEdits('/settings', 'Your change to the runbook is not saved.');

export function useRunbookForm() {
  const saved = useApi('runbook').data?.text;
  const { edits, textOf, type, discard, save } = useEdits<'text'>(EDITS, () => saved ?? '');
  const { text } = edits;
  return {
    isLoaded: saved !== undefined,
    changed: text === undefined ? 0 : 1,
    text: textOf('text'),
    type: (typed: string) => type('text', typed),
    discard,
    save: () =>
      save(async () => {
        if (text === undefined) return;
        await api().setRunbook({ text });
        cache.setQueriesData({ queryKey: ['runbook'] }, { text });
      }),
  };
}

export function Runbook({ form }: { form: ReturnType<typeof useRunbookForm> }) {
  return (
    <Card title="Runbook">
      <Field
        label="Your part of the runbook"
        hint="What the model should know about your cluster. It cannot loosen the budget."
        rows={5}
        value={form.text}
        onChange={form.type}
        disabled={!useRole('admin') || !form.isLoaded}
      />
    </Card>
  );
}
