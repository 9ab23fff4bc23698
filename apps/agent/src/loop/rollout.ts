import { launchPause, nextToReplace, type Instance } from '@drover/fleet';
import { isMarketReadable, successorOf, type Situation } from '@drover/planner';
import { setAlert } from '../alerts';
import type { FleetAccess } from '../ports';
import { OUTDATED_OFFER } from './commands';
import type { Proposer } from './proposer';

/** Launches the successor that a roll-out awaits, and says whether it did. No model is asked. */
export async function continueRollout(
  access: FleetAccess,
  proposer: Proposer,
  situation: Situation,
): Promise<boolean> {
  const { fleet, now } = situation;
  const old = fleet.frozen === null && isMarketReadable(situation) && nextToReplace(fleet, now);
  const problem = old ? await launchSuccessor(old, access, proposer, situation) : null;
  if (problem !== RETRY) await setAlert(access, fleet, 'rollout_waits', problem);
  return Boolean(old) && problem === null;
}

const RETRY = Symbol('the next look tries again');

async function launchSuccessor(
  old: Instance,
  access: FleetAccess,
  proposer: Proposer,
  situation: Situation,
): Promise<string | null | typeof RETRY> {
  const { fleet, now } = situation;
  const pause = launchPause(fleet, now);
  if (pause) return pause.refusal.message;
  const listed = await access.offers();
  if (listed.status !== 'listed') return `The search failed: ${listed.reason}`;
  const choice = successorOf(old, situation, proposer.stillOffered(listed.offers, situation));
  if ('problem' in choice) return choice.problem;

  const key = `successor:${old.uuid}:${now}`;
  const outcome = await access.send('agent.launch_successor', {
    ...choice,
    replaces: old.uuid,
    key,
  });
  if (outcome.ok) return null;
  const { code, message } = outcome.refusal;
  if (OUTDATED_OFFER.includes(code)) proposer.avoid(choice.offer_id, situation);
  return OUTDATED_OFFER.includes(code) || code === 'wrong_state' ? RETRY : message;
}
