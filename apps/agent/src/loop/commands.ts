import type { AgentRun, Outcome } from '@drover/bus';
import { oneLine, type Receipt, type Refusal, type Severity } from '@drover/fleet';
import type { Plan } from '@drover/planner';
import { randomUUID } from 'node:crypto';
import type { FleetAccess } from '../ports';

const LONGEST_REASON = 1000;

/** The search that the offer came from no longer holds. */
export const OUTDATED_OFFER: Refusal['code'][] = ['offer_gone', 'outside_filter', 'bid_too_low'];

const RECEIPTS: Record<Receipt['status'], string> = {
  done: 'Done',
  pending: "Awaits an operator's approval",
  proposed: 'Recorded as a proposal only, because the mode is observe',
  refused: 'Refused',
  rejected: 'Rejected by an operator',
  expired: 'Expired',
  withdrawn: 'Withdrawn',
  failed: 'Failed',
};

/** The commands of one run. The planner and the model act through these, and nothing else. */
export class RunCommands {
  readonly calls: AgentRun['tool_calls'] = [];
  readonly refusals: Refusal[] = [];
  /** The ids of its proposals. One that was made before keeps its id, and its earlier run. */
  readonly proposals = new Set<number>();
  /** What it did that is not an action in the log, as clauses: "noted machine 7". */
  readonly extras: string[] = [];
  /** The id of an instruction that stands, and that whoever acts now has not read. */
  unread_instruction: number | undefined;

  constructor(
    private readonly access: FleetAccess,
    /** Null for an operator's own assistant, whose calls belong to no run. */
    private readonly runId: string | null,
    private readonly onOfferGone: (offerId: number) => void,
  ) {}

  /** On demand, unless there is a bid. */
  async launch(offer_id: number, reason: string, bid?: number): Promise<string> {
    const why = this.why(`launch:${offer_id}`, reason);
    const { unread_instruction } = this;
    const outcome = await this.access.send('agent.launch', {
      offer_id,
      bid,
      unread_instruction,
      ...why,
    });
    if (!outcome.ok && OUTDATED_OFFER.includes(outcome.refusal.code)) {
      this.onOfferGone(offer_id);
    }
    return this.receipt(outcome);
  }

  async raiseBid(uuid: string, bid: number, reason: string): Promise<string> {
    const { unread_instruction } = this;
    const raise = { uuid, bid, unread_instruction, ...this.why(`raise_bid:${uuid}`, reason) };
    return this.receipt(await this.access.send('agent.raise_bid', raise));
  }

  async stop(uuid: string, reason: string): Promise<string> {
    const why = this.why(`stop:${uuid}`, reason);
    return this.receipt(await this.access.send('agent.stop', { uuid, ...why }));
  }

  async takeBack(uuid: string, reason: string): Promise<string> {
    const why = this.why(`take_back:${uuid}`, reason);
    return this.receipt(await this.access.send('agent.take_back', { uuid, ...why }));
  }

  async ban(machine_id: number, reason: string): Promise<string> {
    const why = this.why(`ban:${machine_id}`, reason);
    return this.receipt(await this.access.send('agent.ban', { machine_id, ...why }));
  }

  async note(machine_id: number, note: string): Promise<string> {
    const outcome = await this.access.send('agent.add_note', { machine_id, note });
    return this.extra(outcome, `added a note on machine ${machine_id}`);
  }

  async alert(severity: Severity, message: string): Promise<string> {
    const outcome = await this.access.send('agent.alert', { severity, message });
    return this.extra(outcome, 'sent an alert');
  }

  /** Returns a line for each step. `remark` is added to the planner's own reasons. */
  async apply({ take_backs, raises, launches, stops }: Plan, remark = ''): Promise<string> {
    const why = (reason: string) => (remark ? `${reason} (${remark})` : reason);
    const lines: string[] = [];
    for (const { uuid, reason } of take_backs) {
      lines.push(`take back ${uuid}: ${await this.takeBack(uuid, why(reason))}`);
    }
    for (const { uuid, bid, reason } of raises) {
      lines.push(`raise the bid of ${uuid}: ${await this.raiseBid(uuid, bid, why(reason))}`);
    }
    for (const { offer_id, bid, reason } of launches) {
      lines.push(`launch offer ${offer_id}: ${await this.launch(offer_id, why(reason), bid)}`);
    }
    for (const { uuid, reason } of stops) {
      lines.push(`stop ${uuid}: ${await this.stop(uuid, why(reason))}`);
    }
    return lines.join('\n');
  }

  private why(what: string, reason: string) {
    const { runId } = this;
    return {
      reason: oneLine(reason, LONGEST_REASON),
      key: `${runId ?? randomUUID()}:${what}`,
      run_id: runId,
    };
  }

  private receipt(outcome: Outcome<Receipt>): string {
    if (!outcome.ok) return this.refused(outcome.refusal);
    const { id, kind, status, uuid } = outcome.reply;
    if (status === 'proposed') this.proposals.add(id);
    return `${RECEIPTS[status]} (action ${id}: ${kind}${uuid ? ` ${uuid}` : ''}).`;
  }

  private extra(outcome: Outcome<unknown>, clause: string): string {
    if (!outcome.ok) return this.refused(outcome.refusal);
    if (!this.extras.includes(clause)) this.extras.push(clause);
    return 'Done.';
  }

  private refused(refusal: Refusal): string {
    this.refusals.push(refusal);
    const retry = refusal.retry_at ? ` Try again at ${refusal.retry_at}.` : '';
    return `Refused (${refusal.code}): ${oneLine(refusal.message, 400)}${retry}`;
  }
}
