import { ServerNats } from '@nestjs/microservices';

/** Nest's own NATS transport, for the handlers of commands and queries. */
export class RequestTransport extends ServerNats {
  /** Our patterns are subjects. Nest would try each as JSON, and throw, for every message. */
  protected override getRouteFromPattern(subject: string): string {
    return subject;
  }
}
