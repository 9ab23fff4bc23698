import type { RequestOf } from '@drover/api';
import { inPackage } from '@drover/config';
import { Controller } from '@nestjs/common';
import { readFileSync } from 'node:fs';
import { Endpoint, OK } from '../http/endpoint';
import { From } from './doorman';
import { Intake } from './intake';
import type { Visitor } from './throttle';

@Controller()
export class WorkersController {
  private readonly script = readFileSync(inPackage('infra/worker/worker.sh'), 'utf8');

  constructor(private readonly intake: Intake) {}

  @Endpoint('register')
  register(worker: RequestOf<'register'>, @From() from: Visitor) {
    return this.intake.register(from, worker);
  }

  @Endpoint('paramsDone')
  async paramsDone(step: RequestOf<'paramsDone'>, @From() from: Visitor) {
    await this.intake.report('worker.params_done', from, step);
    return OK;
  }

  @Endpoint('benchDone')
  async benchDone(step: RequestOf<'benchDone'>, @From() from: Visitor) {
    return { ...OK, ...(await this.intake.report('worker.bench_done', from, step)) };
  }

  @Endpoint('running')
  async running(step: RequestOf<'running'>, @From() from: Visitor) {
    await this.intake.report('worker.running', from, step);
    return OK;
  }

  @Endpoint('runnerId')
  runnerId(step: RequestOf<'runnerId'>, @From() from: Visitor) {
    return this.intake.report('worker.identify', from, step);
  }

  @Endpoint('heartbeat')
  async heartbeat(heartbeat: RequestOf<'heartbeat'>, @From() from: Visitor) {
    return { ...OK, ...(await this.intake.heartbeat(from, heartbeat)) };
  }

  @Endpoint('pushLogs')
  pushLogs(push: RequestOf<'pushLogs'>, @From() from: Visitor) {
    return this.intake.pushLogs(from, push);
  }

  @Endpoint('workerScript')
  workerScript() {
    return this.script;
  }
}
