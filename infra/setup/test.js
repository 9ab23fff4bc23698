const { prepare } = require('./prepare');

prepare({ natsServer: 'wanted' }).then(() => require('jest/bin/jest'));
