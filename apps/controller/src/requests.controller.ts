import {
  commandSubject,
  PROBE,
  querySubject,
  type Outcome,
  type Question,
  type ObservedView,
} from '@drover/bus';
import { checkInput, isCommandName, ruleFor, TokenName } from '@drover/fleet';
import { Controller } from '@nestjs/common';
import { Ctx, MessagePattern, NatsContext, Payload } from '@nestjs/microservices';
import { Decider } from './decider';
import { Metrics } from './metrics';

@Controller()
export class RequestsController {
  constructor(
    private readonly decider: Decider,
    private readonly metrics: Metrics,
  ) {}

  /** The name comes from the subject, which NATS permissions guard, and never from the payload. */
  @MessagePattern(commandSubject('>'))
  async command(
    @Payload() payload: unknown,
    @Ctx() context: NatsContext,
  ): Promise<Outcome<unknown>> {
    const name = context.getSubject().slice(commandSubject('').length);
    if (name === PROBE) return { ok: true, reply: null, seq: await this.decider.proveRecording() };
    if (!isCommandName(name)) return invalid(`There is no command ${name}.`);
    const parsed = checkInput(ruleFor(name).schema, payload);
    if (parsed.problem !== null) return invalid(parsed.problem);
    const by = TokenName.safeParse((payload as { by?: unknown } | null)?.by).data;
    return this.metrics.count(name, this.decider.execute(name, parsed.data, { by }));
  }

  @MessagePattern(querySubject('controller.watch'))
  observed(@Payload() { uuid }: Question<'controller.watch'>): ObservedView {
    const { now } = this.decider.context;
    const { stepped_ms, listening_since, market, credit_usd, worker_health } =
      this.decider.observed;
    const wanted =
      uuid === undefined ? worker_health : worker_health.filter((_, key) => key === uuid);
    return {
      now,
      stepped_ms,
      listening_since,
      market,
      credit_usd,
      worker_health: wanted.toObject(),
    };
  }
}

const invalid = (message: string): Outcome<never> => ({
  ok: false,
  refusal: { code: 'invalid', message },
  seq: 0,
});
