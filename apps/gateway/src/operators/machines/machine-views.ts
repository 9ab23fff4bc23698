import { offerEstimate } from '@drover/planner';
import type { HostPerf, MachineView, OfferView, ReplyOf } from '@drover/api';
import { Bus } from '@drover/bus';
import { blankMachine, isLive, rfc3339, type Offer } from '@drover/fleet';
import { filterProblem } from '@drover/marketplace/language';
import type { ReadModel } from '@drover/read-model';
import { Injectable } from '@nestjs/common';
import { Failure } from '../../http/failure';
import { groupBy } from '../group-by';
import { Tables } from '../sources/tables';
import { timeIfAhead } from '../times';
import { hostPerfs, machineView, noteView } from './shapes';

@Injectable()
export class MachineViews {
  constructor(
    private readonly tables: Tables,
    private readonly bus: Bus,
  ) {}

  machines(): Promise<MachineView[]> {
    return this.tables.read(async (model) => {
      const [machines, { noted, of }] = await Promise.all([model.machines(), tiesIn(model)]);
      const met = new Set(machines.map(({ machine_id }) => machine_id));
      const onlyNoted = noted.filter((id) => !met.has(id)).map(blankMachine);
      return [...machines, ...onlyNoted].map((machine) => ({
        ...machineView(machine, Date.now()),
        ...of(machine.machine_id),
      }));
    });
  }

  async hostPerf(): Promise<HostPerf[]> {
    const machines = await this.tables.read((model) => model.machines());
    return machines.flatMap((machine) => hostPerfs(machine).slice(0, 1));
  }

  async offers(asked?: string): Promise<ReplyOf<'offers'>> {
    const problem = asked === undefined ? null : filterProblem(asked);
    if (problem) throw new Failure(400, `filter: ${problem}`);
    const filter = asked ?? (await this.tables.read((model) => model.settings())).offer_filter;
    const list = await this.bus.queries.ask('provisioner.offers', { filter });
    if (list.status !== 'listed') {
      const code = list.status === 'unconfigured' ? 'no_api_key' : 'market_unreadable';
      throw new Failure(503, list.reason, { code });
    }
    const offers = await this.tables.read((model) => appraised(model, list.offers));
    const total = offers.length;
    return { offers, total, filtered: total, filter, searched_at: rfc3339(list.searched_at) };
  }
}

async function appraised(model: ReadModel, offers: Offer[]): Promise<OfferView[]> {
  const [rateHistory, settings, ties] = await Promise.all([
    model.rateHistory(offers.map(({ machine_id }) => machine_id)),
    model.settings(),
    tiesIn(model),
  ]);
  const now = Date.now();
  const views = offers.map((offer): OfferView => {
    const id = String(offer.machine_id);
    const machine = rateHistory.machines.get(id) ?? blankMachine(id);
    const perfs = hostPerfs(machine);
    const { score, expected_rate, ...estimate } = offerEstimate(
      { ...rateHistory, settings },
      offer,
      now,
    );
    return {
      ...offer,
      reliability2: offer.reliability,
      gpu_total_ram: offer.gpu_ram === null ? null : offer.gpu_ram * offer.num_gpus,
      is_bad_host: machine.ban !== null,
      bad_reason: machine.ban?.reason,
      known_perf: perfs.find(({ num_gpus }) => num_gpus === offer.num_gpus) ?? perfs[0],
      cooling_until: timeIfAhead(machine.cooling_until, now),
      ...ties.of(id),
      estimate,
    };
  });
  return views.sort((a, b) => a.estimate.usd_per_proof - b.estimate.usd_per_proof);
}

/** The notes and the live instances of each machine. */
async function tiesIn(model: ReadModel) {
  const [allNotes, instances] = await Promise.all([model.notes(), model.instances.current()]);
  const notes = groupBy(allNotes, ({ machine_id }) => String(machine_id));
  const live = groupBy(instances.filter(isLive), ({ machine_id }) => String(machine_id));
  return {
    noted: [...notes.keys()],
    of: (id: string) => ({
      notes: (notes.get(id) ?? []).map(noteView),
      live: (live.get(id) ?? []).map(({ uuid }) => uuid),
    }),
  };
}
