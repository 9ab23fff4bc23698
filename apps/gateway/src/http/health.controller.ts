import { Controller } from '@nestjs/common';
import { Endpoint, OK } from './endpoint';

@Controller()
export class HealthController {
  @Endpoint('healthz')
  healthz() {
    return OK;
  }
}
