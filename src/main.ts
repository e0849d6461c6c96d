import { run } from './engine/run.js'
import { runAction } from './github/action.js'
import { systemClock } from './model/clock.js'
import { systemRandom } from './model/random.js'

const interruption = new AbortController()
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interruption.abort())

const crash = new Promise<unknown>((resolve) => {
  process.on('uncaughtException', resolve)
  process.on('unhandledRejection', resolve)
  process.on('beforeExit', () => resolve(new Error('The run is waiting for nothing.')))
})

// A log that nobody reads any more is no reason to stop a deploy.
process.stdout.on('error', () => undefined)

process.exitCode = 1
const host = { cwd: process.cwd(), env: process.env }
const phase = await runAction(run, {
  host,
  clock: systemClock,
  random: systemRandom,
  signal: interruption.signal,
  crash,
})

// Exit outright, lest a stray socket keep the step alive, but not before a slow pipe has drained.
process.stdout.write('', () => process.exit(phase === 'Completed' ? 0 : 1))
