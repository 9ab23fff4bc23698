import type { BadHost, HostPerf, MachineView, NoteView, OfferView, RequestOf } from '@drover/api';
import { Bus } from '@drover/bus';
import {
  blankMachine,
  isLive,
  overchargeOf,
  rfc3339,
  type Estimate,
  type Instant,
  type Machine,
  type Note,
  type Offer,
} from '@drover/fleet';
import { filterProblem } from '@drover/marketplace/language';
import { offerEstimate } from '@drover/planner';
import type { ReadModel } from '@drover/read-model';
import { Controller } from '@nestjs/common';
import { Endpoint, OK } from '../http/endpoint';
import { HttpError } from '../http/errors';
import { Who, type Identity } from './auth';
import { Commands } from './commands';
import { groupBy } from './group-by';
import { Tables } from './sources/tables';
import { timeIfAhead, timeOrNull, toTheSecond } from './times';

@Controller()
export class MachinesController {
  constructor(
    private readonly tables: Tables,
    private readonly bus: Bus,
    private readonly commands: Commands,
  ) {}

  @Endpoint('machines')
  machines() {
    return this.tables.read(async (model) => {
      const [machines, { noted, of }] = await Promise.all([
        model.machines(),
        notesAndInstances(model),
      ]);
      const met = new Set(machines.map(({ machine_id }) => machine_id));
      const onlyNoted = noted.filter((id) => !met.has(id)).map(blankMachine);
      const views = [...machines, ...onlyNoted].map((machine) => ({
        ...machineView(machine, Date.now()),
        ...of(machine.machine_id),
      }));
      return { machines: views };
    });
  }

  @Endpoint('hostPerf')
  async hostPerf() {
    const machines = await this.tables.read((model) => model.machines());
    return machines.flatMap((machine) => hostPerfs(machine).slice(0, 1));
  }

  @Endpoint('offers')
  async offers({ filter: asked }: RequestOf<'offers'>) {
    const problem = asked === undefined ? null : filterProblem(asked);
    if (problem) throw new HttpError(400, `filter: ${problem}`);
    const filter = asked ?? (await this.tables.read((model) => model.settings())).offer_filter;
    const list = await this.bus.queries.ask('provisioner.offers', { filter });
    if (list.status !== 'listed') {
      const code = list.status === 'unconfigured' ? 'no_api_key' : 'market_unreadable';
      throw new HttpError(503, list.reason, { code });
    }
    const offers = await this.tables.read((model) => offerViews(model, list.offers));
    const total = offers.length;
    return { offers, total, filtered: total, filter, searched_at: rfc3339(list.searched_at) };
  }

  @Endpoint('badHosts')
  async badHosts() {
    return badHosts(await this.tables.read((model) => model.bans()));
  }

  @Endpoint('ban')
  async ban({ machine_id, reason }: RequestOf<'ban'>, @Who() who: Identity) {
    const { killed } = await this.commands.send(
      'operator.ban',
      {
        machine_id,
        reason: reason ?? '',
      },
      who,
    );
    return killed.length > 0 ? { ...OK, killed } : OK;
  }

  @Endpoint('unban')
  unban({ id }: RequestOf<'unban'>, @Who() who: Identity) {
    return this.commands.run('operator.unban', { machine_id: id }, who);
  }

  @Endpoint('notes')
  async notes(filter: RequestOf<'notes'>) {
    return { notes: (await this.tables.read((model) => model.notes(filter))).map(noteView) };
  }

  @Endpoint('addNote')
  addNote(note: RequestOf<'addNote'>, @Who() who: Identity) {
    return this.commands.run(
      'operator.add_note',
      { ...note, author: note.author ?? authorOf(who) },
      who,
    );
  }

  @Endpoint('removeNote')
  removeNote(note: RequestOf<'removeNote'>, @Who() who: Identity) {
    return this.commands.run('operator.remove_note', note, who);
  }

  @Endpoint('agentNotes')
  agentNotes(filter: RequestOf<'notes'>) {
    return this.notes(filter);
  }

  @Endpoint('addAgentNote')
  addAgentNote(note: RequestOf<'addNote'>, @Who() who: Identity) {
    return this.addNote(note, who);
  }

  @Endpoint('removeAgentNote')
  removeAgentNote(note: RequestOf<'removeNote'>, @Who() who: Identity) {
    return this.removeNote(note, who);
  }
}

async function offerViews(model: ReadModel, offers: Offer[]): Promise<OfferView[]> {
  const [rateHistory, settings, related] = await Promise.all([
    model.rateHistory(offers.map(({ machine_id }) => machine_id)),
    model.settings(),
    notesAndInstances(model),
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
      ...related.of(id),
      estimate,
    };
  });
  return views.sort((a, b) => a.estimate.usd_per_proof - b.estimate.usd_per_proof);
}

/** The notes and the live instances of each machine. */
async function notesAndInstances(model: ReadModel) {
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

/** The environment's token is nobody's in particular. */
const authorOf = ({ name }: Identity) => (name === 'admin' ? undefined : name);

const noteView = (note: Note): NoteView => ({
  ...note,
  created_at: rfc3339(note.created_at),
});

export const badHosts = (machines: Machine[]): BadHost[] =>
  machines.flatMap(({ machine_id, ban }) =>
    ban ? [{ machine_id, reason: ban.reason, added_at: toTheSecond(ban.at) }] : [],
  );

/** Its benchmarks, best first. */
const hostPerfs = ({ machine_id, results }: Machine): HostPerf[] =>
  Object.values(results)
    .flatMap(({ gpu_name, num_gpus, best_rate, cpu_ram_mb, measured_at }) =>
      best_rate && measured_at !== null
        ? {
            machine_id: Number(machine_id),
            gpu_name,
            num_gpus,
            bench_rate: best_rate,
            cpu_ram_mb: cpu_ram_mb ?? undefined,
            measured_at: toTheSecond(measured_at),
          }
        : [],
    )
    .sort((a, b) => b.bench_rate - a.bench_rate);

const meanOf = ({ mean, weight }: Estimate) => (weight > 0 ? mean : null);

function machineView(machine: Machine, now: Instant): Omit<MachineView, 'notes' | 'live'> {
  const { machine_id, ban, failures, last_failure, cooling_until, results } = machine;
  return {
    machine_id,
    ban: ban && { ...ban, at: rfc3339(ban.at) },
    failures,
    last_failure: last_failure && { ...last_failure, at: rfc3339(last_failure.at) },
    cooling_until: timeIfAhead(cooling_until, now),
    overcharge: overchargeOf(machine),
    results: Object.values(results).map((result) => ({
      gpu_name: result.gpu_name,
      num_gpus: result.num_gpus,
      best_rate: result.best_rate,
      rate: meanOf(result.rate),
      real_rate: meanOf(result.real_rate),
      boot_s: meanOf(result.boot_s),
      boot_failure: meanOf(result.boot_failure),
      measured_at: timeOrNull(result.measured_at),
    })),
  };
}
