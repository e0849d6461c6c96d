import { run } from './engine/run.js'
import { cancelFromPostStep, runAction } from './github/action.js'
import { systemClock } from './model/clock.js'
import { describeReportingError, listenForCrash } from './model/crash.js'
import { isSuccessfulPhase } from './model/outcome.js'
import { systemRandom } from './model/random.js'

const interruption = new AbortController()
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interruption.abort())

const crash = listenForCrash(process)

// The deploy must continue even if the log can no longer be written.
process.stdout.on('error', () => undefined)

// The workflow step must fail if the process ends before it has a result.
process.exitCode = 1
const host = { cwd: process.cwd(), env: process.env, kill: process.kill.bind(process) }
cancelFromPostStep({ host, random: systemRandom }, () => interruption.abort())
const phase = await runAction(run, {
  host,
  clock: systemClock,
  random: systemRandom,
  signal: interruption.signal,
  crash,
}).catch((error: unknown) => {
  // This is a bug in the reporting code. Print it here, because the crash listener would hide it.
  console.error(describeReportingError(error))
  return 'Failed' as const
})

// Exit explicitly, so that an open socket cannot keep the process alive. Flush standard output first.
process.stdout.write('', () => process.exit(isSuccessfulPhase(phase) ? 0 : 1))
