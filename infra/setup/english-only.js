/** For esbuild. Zod's messages in other languages would be a quarter of a bundle. */
exports.englishOnly = {
  name: 'english-only',
  setup: ({ onLoad }) =>
    onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: 'export {}' })),
};
