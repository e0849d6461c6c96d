#!/usr/bin/env node
import { buffer } from 'node:stream/consumers'
import packageJson from '../package.json' with { type: 'json' }
import { systemClock } from './model/clock.js'
import { describeReportingError, listenForCrash } from './model/crash.js'
import { ProblemError } from './model/problem.js'
import { systemRandom } from './model/random.js'
import { runCommand, EXIT_CODES } from './terminal/command.js'
import { OutputStream } from './terminal/output-stream.js'

// A cancelled run stops sooner than this, unless it is blocked because nothing reads its output.
const FORCED_EXIT_DELAY_MS = 4500

const interruption = new AbortController()
for (const name of ['SIGINT', 'SIGTERM']) {
  process.on(name, () => {
    interruption.abort(new ProblemError({ reason: 'Cancelled', message: `stopped by ${name}` }))
    setTimeout(() => process.exit(EXIT_CODES.Cancelled), FORCED_EXIT_DELAY_MS)
  })
}

const crash = listenForCrash(process)

const stdout = new OutputStream(process.stdout, process.env)
const stderr = new OutputStream(process.stderr, process.env)

const code = await runCommand({
  args: process.argv.slice(2),
  version: packageJson.version,
  host: {
    cwd: process.cwd(),
    env: process.env,
    kill: process.kill.bind(process),
    stdin: () => buffer(process.stdin),
  },
  stdout,
  stderr,
  clock: systemClock,
  random: systemRandom,
  signal: interruption.signal,
  crash,
}).catch((error: unknown) => {
  // This is a bug in the reporting code. Print it here, because the crash listener would hide it.
  console.error(describeReportingError(error))
  return EXIT_CODES.Failed
})

await Promise.all([stdout.flush(), stderr.flush()])
process.exit(code)
