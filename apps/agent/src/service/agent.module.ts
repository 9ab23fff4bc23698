import { Bus, FleetReplica } from '@drover/bus';
import { Runtime } from '@drover/runtime';
import { Module, type OnApplicationShutdown } from '@nestjs/common';
import { loadModel } from '../model/model';
import { Agent } from '../run/agent';
import { BusAccess } from './bus-access';
import { BusLogbook } from './bus-logbook';
import { Coroner } from './coroner';
import { DiagnosisController } from './diagnosis.controller';
import { AgentMetrics } from './metrics';
import { Waker } from './waker';

async function createAgent({ bus, config }: Runtime, replica: FleetReplica, metrics: AgentMetrics) {
  const model = await loadModel(config);
  return new Agent(
    new BusAccess(bus, replica),
    new BusLogbook(bus),
    model && metrics.metered(model),
  );
}

@Module({
  controllers: [DiagnosisController],
  providers: [
    { provide: FleetReplica, inject: [Bus], useFactory: (bus: Bus) => FleetReplica.open(bus) },
    {
      provide: AgentMetrics,
      inject: [Runtime],
      useFactory: ({ metrics }: Runtime) => new AgentMetrics(metrics),
    },
    { provide: Agent, inject: [Runtime, FleetReplica, AgentMetrics], useFactory: createAgent },
    Waker,
    Coroner,
  ],
})
export class AgentModule implements OnApplicationShutdown {
  constructor(private readonly replica: FleetReplica) {}

  onApplicationShutdown(): Promise<void> {
    return this.replica.close();
  }
}
