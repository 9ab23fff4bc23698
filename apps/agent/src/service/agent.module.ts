import { Bus, FleetReplica } from '@drover/bus';
import { Runtime } from '@drover/runtime';
import { Module, type OnApplicationShutdown } from '@nestjs/common';
import { Agent } from '../loop/agent';
import { loadModel } from '../model/load';
import { AssistantController } from './assistant.controller';
import { BusAccess, BusStore } from './bus-ports';
import { DiagnosisController } from './diagnosis.controller';
import { AgentMetrics } from './metrics';
import { PostMortems } from './post-mortems';
import { Scheduler } from './scheduler';

async function createAgent({ bus, config }: Runtime, replica: FleetReplica, metrics: AgentMetrics) {
  const model = await loadModel(config);
  return new Agent(new BusAccess(bus, replica), new BusStore(bus), model && metrics.metered(model));
}

@Module({
  controllers: [AssistantController, DiagnosisController],
  providers: [
    { provide: FleetReplica, inject: [Bus], useFactory: (bus: Bus) => FleetReplica.open(bus) },
    {
      provide: AgentMetrics,
      inject: [Runtime],
      useFactory: ({ metrics }: Runtime) => new AgentMetrics(metrics),
    },
    { provide: Agent, inject: [Runtime, FleetReplica, AgentMetrics], useFactory: createAgent },
    Scheduler,
    PostMortems,
  ],
})
export class AgentModule implements OnApplicationShutdown {
  constructor(private readonly replica: FleetReplica) {}

  onApplicationShutdown(): Promise<void> {
    return this.replica.close();
  }
}
