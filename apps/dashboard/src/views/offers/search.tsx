import type { OfferView } from '@drover/api';
import { filterProblem } from '@drover/marketplace/language';
import { SearchX } from 'lucide-react';
import { useState } from 'react';
import { useApi, useCommand } from '../../api/queries';
import { useRole } from '../../api/session';
import { plural } from '../../format/figures';
import { useParam } from '../../ui/address';
import { Button } from '../../ui/button';
import { openDialog } from '../../ui/dialog';
import { Empty, Loaded } from '../../ui/feedback';
import { Field } from '../../ui/fields';
import { Panel } from '../../ui/layout';
import { useSelection } from '../../ui/selection';
import { Table } from '../../ui/table';
import { Ago } from '../../ui/time';
import { OFFER_COLUMNS } from './columns';
import { LaunchDialog, offerName } from './launch';
import './offers.css';

const keyOf = (offer: OfferView) => offer.id;

export function OfferSearch() {
  const [filter, setFilter] = useParam('filter');
  const query = useApi('offers', { filter });
  const selection = useSelection(query.data?.offers ?? [], keyOf, (offer) => !offer.is_bad_host);
  const { chosen, choose } = selection;
  const mayAct = useRole('operator');

  function search(text: string) {
    if (text === filter) void query.refetch();
    setFilter(text);
  }

  const toolbar = (
    <>
      <span className="offer-count muted">
        {query.data ? (
          <>
            {plural(query.data.total, 'offer')} · searched <Ago time={query.data.searched_at} />
          </>
        ) : (
          'Offers'
        )}
      </span>
      {chosen.length > 0 && (
        <Button
          variant="primary"
          onClick={() => openDialog(<LaunchDialog offers={chosen} onDone={() => choose([])} />)}
        >
          Launch {plural(chosen.length, 'offer')}
        </Button>
      )}
    </>
  );

  return (
    <>
      <FilterForm onSearch={search} />
      <Panel label="Offers" toolbar={toolbar}>
        <Loaded query={query}>
          {({ offers }) => (
            <Table
              label="Offers"
              rows={offers}
              columns={OFFER_COLUMNS}
              keyOf={keyOf}
              wraps
              selection={mayAct ? { ...selection, nameOf: offerName } : undefined}
              empty={
                <Empty icon={SearchX} title="No offer matches">
                  Loosen the filter, or try again later.
                </Empty>
              }
            />
          )}
        </Loaded>
      </Panel>
    </>
  );
}

function FilterForm({ onSearch }: { onSearch: (filter: string) => void }) {
  const saved = useApi('config').data?.offer_filter;
  const [typed, setTyped] = useState(useParam('filter')[0] || undefined);
  const [problem, setProblem] = useState<string>();
  const text = typed ?? saved ?? '';
  const save = useCommand(
    (client) => client.configure({ offer_filter: text }),
    'The agent now rents by this filter.',
  );
  const maySave = useRole('admin') && saved !== undefined && text !== saved;

  return (
    <form
      className="offer-filter"
      onSubmit={(event) => {
        event.preventDefault();
        const found = filterProblem(text) ?? undefined;
        setProblem(found);
        if (!found) onSearch(text);
      }}
    >
      <Field
        label="Filter"
        className="mono"
        spellCheck={false}
        value={text}
        onChange={setTyped}
        problem={problem}
      />
      <div className="row">
        <Button type="submit">Search</Button>
        {maySave && <Button {...save}>Save for the agent</Button>}
      </div>
    </form>
  );
}
