import { Page, Tabs } from '../../ui/layout';
import { Bans } from '../machines/bans';
import { OfferSearch } from './search';

const TABS = [
  { href: '/offers', label: 'On the market' },
  { href: '/offers/bans', label: 'Bans' },
];

export function OffersPage({ tab }: { tab?: string }) {
  return (
    <Page title="Offers">
      <Tabs label="Offers" tabs={TABS} />
      {tab === 'bans' ? <Bans /> : <OfferSearch />}
    </Page>
  );
}
