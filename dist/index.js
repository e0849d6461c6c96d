// Starts the action. Its code is in the same bundle as the command's.
globalThis.kubeRolloutIsAction = true
await import('./cli.js')
