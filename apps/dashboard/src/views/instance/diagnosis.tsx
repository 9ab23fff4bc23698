import type { InstanceView } from '@drover/api';
import { CAUSE_IN_WORDS } from '@drover/fleet';
import { Stethoscope } from 'lucide-react';
import { useCommand } from '../../api/queries';
import { useRole } from '../../api/session';
import { capitalised } from '../../format/words';
import { Button } from '../../ui/button';
import { Card } from '../../ui/layout';

export function Diagnosis({ row: { uuid, finding } }: { row: InstanceView }) {
  const diagnose = useCommand((client) => client.diagnose({ uuid }), 'The diagnosis is in.');
  const idle = finding ? 'Diagnose again' : 'Diagnose';
  const button = useRole('operator') && (
    <Button small icon={Stethoscope} {...diagnose}>
      {diagnose.disabled ? 'Diagnosing…' : idle}
    </Button>
  );
  const source = finding?.found_by === 'model' ? 'by the model' : 'by a known signature';
  return (
    <Card title="Diagnosis" unit={finding ? source : 'none yet'} actions={button}>
      {finding && (
        <div className="stack tight">
          <strong className="toned" data-tone={finding.cause === 'healthy' ? 'good' : 'bad'}>
            {capitalised(CAUSE_IN_WORDS[finding.cause])}.
          </strong>
          <p className="prose">{finding.advice}</p>
          {finding.evidence.length > 0 && <pre>{finding.evidence.join('\n')}</pre>}
        </div>
      )}
    </Card>
  );
}
