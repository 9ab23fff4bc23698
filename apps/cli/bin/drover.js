#!/usr/bin/env node
const { existsSync } = require('node:fs');
const { needOf, provideNatsServer } = require('../../../infra/setup/nats-server/need');
const { inProject } = require('../../../infra/setup/project');

// A checkout gets its nats-server from set-up. An installed package gets it here, the same way.
const isCheckout = existsSync(inProject('nest-cli.json'));

provideNatsServer(needOf(process.argv[2]), { download: !isCheckout }).then(
  () => require('../../../dist/apps/cli/src/main'),
  (error) => {
    console.error(error.message);
    process.exitCode = 1;
  },
);
