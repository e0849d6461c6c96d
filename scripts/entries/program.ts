// The entry of dist/cli.js, which must work as a single file. It holds the action's front end too,
// because a second copy of the engine would not fit in the size limit. See action.js.
const { kubeRolloutIsAction } = globalThis as { kubeRolloutIsAction?: boolean }

await (kubeRolloutIsAction
  ? import(/* webpackMode: "eager" */ '../../src/main.js')
  : import(/* webpackMode: "eager" */ '../../src/cli.js'))

export {}
