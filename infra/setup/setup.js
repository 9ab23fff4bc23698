const { prepare } = require('./prepare');
const { say } = require('./progress');

prepare({ natsServer: 'required' }).then(() => say('Drover is set up.'));
