// `npm run lab` runs a lab (a local test cluster) until Ctrl-C is pressed.
// `npm run lab -- restart-api` restarts the API server of a running lab.
import { labEnvironment, openLab } from './lab.mjs'
import { restartApiServer, startLab } from './start.mjs'

const subcommand = process.argv[2] ?? 'up'

if (subcommand === 'up') {
  const lab = await startLab()
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, lab.stop)
  console.log('# The lab runs until you press Ctrl-C. To use it from another shell, run:')
  for (const [name, value] of Object.entries(labEnvironment(lab, '$PATH'))) {
    console.log(`export ${name}="${value}"`)
  }
} else if (subcommand === 'restart-api') {
  await restartApiServer(openLab())
} else {
  console.error('Usage: npm run lab [-- up | restart-api]')
  process.exitCode = 2
}
