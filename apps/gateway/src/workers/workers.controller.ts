import type { RequestOf } from '@drover/api';
import { inPackage } from '@drover/config';
import { Controller } from '@nestjs/common';
import { readFileSync } from 'node:fs';
import { Endpoint, OK } from '../http/endpoint';
import { From } from './auth';
import { WorkerReports } from './reports';
import type { Sender } from './throttle';

@Controller()
export class WorkersController {
  private readonly script = readFileSync(inPackage('infra/worker/worker.sh'), 'utf8');

  constructor(private readonly reports: WorkerReports) {}

  @Endpoint('register')
  register(worker: RequestOf<'register'>, @From() from: Sender) {
    return this.reports.register(from, worker);
  }

  @Endpoint('paramsDone')
  async paramsDone(step: RequestOf<'paramsDone'>, @From() from: Sender) {
    await this.reports.report('worker.params_done', from, step);
    return OK;
  }

  @Endpoint('benchDone')
  async benchDone(step: RequestOf<'benchDone'>, @From() from: Sender) {
    return { ...OK, ...(await this.reports.report('worker.bench_done', from, step)) };
  }

  @Endpoint('running')
  async running(step: RequestOf<'running'>, @From() from: Sender) {
    await this.reports.report('worker.running', from, step);
    return OK;
  }

  @Endpoint('runnerId')
  runnerId(step: RequestOf<'runnerId'>, @From() from: Sender) {
    return this.reports.report('worker.identify', from, step);
  }

  @Endpoint('heartbeat')
  async heartbeat(heartbeat: RequestOf<'heartbeat'>, @From() from: Sender) {
    return { ...OK, ...(await this.reports.heartbeat(from, heartbeat)) };
  }

  @Endpoint('pushLogs')
  pushLogs(push: RequestOf<'pushLogs'>, @From() from: Sender) {
    return this.reports.pushLogs(from, push);
  }

  @Endpoint('workerScript')
  workerScript() {
    return this.script;
  }
}
