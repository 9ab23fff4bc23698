import { SetupError } from '@drover/config';

/** The proxy made no connection to the server. */
export class ProxyFailure extends Error {}

export interface CallFailure {
  /** To follow the server's name, as in "vast.ai does not answer". It holds no part of the URL. */
  problem: string;
  /** Only an `unanswered` call may have had an effect. */
  kind: 'unreached' | 'proxy' | 'untrusted' | 'unanswered';
}

const NOT_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
const UNKNOWN_ISSUER = /SELF_SIGNED|^UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|^CERT_UNTRUSTED/;
const BAD_CERTIFICATE = /^CERT_|^ERR_TLS_CERT_|^INVALID_(CA|PURPOSE)$/;

/** Why a call got no reply. An error's own message may repeat the URL, password and all. */
export function failureOfCall(error: unknown): CallFailure {
  let inner = error as Error & { code?: unknown };
  while (inner.cause) inner = inner.cause as Error;
  if (inner instanceof ProxyFailure || inner instanceof SetupError) {
    return { kind: 'proxy', problem: `cannot be reached (${inner.message})` };
  }
  const code = typeof inner.code === 'string' ? inner.code : inner.name;
  if (UNKNOWN_ISSUER.test(code)) {
    const fix = "NODE_EXTRA_CA_CERTS can name its authority's file";
    return {
      kind: 'untrusted',
      problem: `has a certificate that is not trusted (${code}; ${fix})`,
    };
  }
  if (BAD_CERTIFICATE.test(code)) {
    return { kind: 'untrusted', problem: `has a certificate that is not valid (${code})` };
  }
  return {
    kind: NOT_CONNECTED.test(code) ? 'unreached' : 'unanswered',
    problem: `does not answer (${code})`,
  };
}
