import { GATEWAY_HEADER } from '@drover/api';
import { Controller, Header } from '@nestjs/common';
import { GATEWAY_ID } from '../workers/listening';
import { Endpoint, OK } from './endpoint';

@Controller()
export class HealthController {
  @Endpoint('healthz')
  @Header(GATEWAY_HEADER, GATEWAY_ID)
  healthz() {
    return OK;
  }
}
