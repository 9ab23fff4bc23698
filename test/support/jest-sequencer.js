const { default: Sequencer } = require('@jest/test-sequencer');

/** The longest begin first, and the short ones fill the end. Jest's own order needs a past run. */
const ORDER = [/failover/, /test\/system/, /./];
const rank = ({ path }) => ORDER.findIndex((pattern) => pattern.test(path));

module.exports = class LongestFirst extends Sequencer {
  sort(files) {
    return super.sort(files).sort((a, b) => rank(a) - rank(b));
  }
};
