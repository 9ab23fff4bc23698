import {
  blankMachine,
  EMPTY_FLEET,
  evolve,
  evolveMachine,
  evolveModels,
  machineIdIn,
  shiftMachine,
  type Fleet,
  type FleetEvent,
  type Machine,
} from '@drover/fleet';
import type { LogEvent } from '@drover/bus';
import { MachineRow, OverviewRow, SettingChangeRow, OVERVIEW_KEY } from '../database/rows';
import { inBody, type Projection } from './projection';

/** What there is only one of. */
export interface Overview extends Pick<
  Fleet,
  'id' | 'frozen' | 'attached' | 'settings' | 'models'
> {
  /** The operator's part of the agent's runbook. */
  runbook: string;
}

const overviewOf = ({ id, frozen, attached, settings, models, runbook }: Fleet): Overview => ({
  id,
  frozen,
  attached,
  settings,
  models,
  runbook,
});

export const EMPTY_OVERVIEW = overviewOf(EMPTY_FLEET);

const isAboutWholeFleet = ({ type }: FleetEvent) =>
  /^drover\.(fleet|settings|runbook)\./.test(type);

export const overview: Projection<Overview, OverviewRow> = {
  table: OverviewRow,
  keyOf: () => OVERVIEW_KEY,
  evolve(before = EMPTY_OVERVIEW, event) {
    if (isAboutWholeFleet(event)) {
      return overviewOf(evolve({ ...EMPTY_FLEET, ...before }, event));
    }
    const models = evolveModels(before.models, event);
    return models === before.models ? before : { ...before, models };
  },
  ...inBody<Overview, object>(() => ({})),
};

/** There are few, so the settings of a past time are simply folded from them. */
export const settingChanges: Projection<LogEvent, SettingChangeRow> = {
  table: SettingChangeRow,
  keyOf: ({ type, seq }) =>
    type === 'drover.settings.changed' || type === 'drover.fleet.created' ? seq : null,
  evolve: (_, event) => event,
  ...inBody(({ seq, time }: LogEvent) => ({ seq, at: Date.parse(time) })),
};

export const machines: Projection<Machine, MachineRow> = {
  table: MachineRow,
  keyOf: machineIdIn,
  evolve: (machine, event) =>
    evolveMachine(machine ?? blankMachine(machineIdIn(event) ?? ''), event),
  onClockStep: { where: {}, shift: (machine, { data }) => shiftMachine(machine, data.by_ms) },
  ...inBody(({ ban }: Machine) => ({ banned_at: ban?.at ?? null })),
};
