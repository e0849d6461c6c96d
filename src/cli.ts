#!/usr/bin/env node
import { buffer } from 'node:stream/consumers'
import packageJson from '../package.json' with { type: 'json' }
import { systemClock } from './model/clock.js'
import { ProblemError } from './model/problem.js'
import { systemRandom } from './model/random.js'
import { command, EXIT_CODES } from './terminal/command.js'
import { Screen } from './terminal/screen.js'

// A run stops sooner than this. Only a reader that takes no more output can hold us so long.
const LONGEST_GOODBYE = 4500

const interruption = new AbortController()
for (const name of ['SIGINT', 'SIGTERM']) {
  process.on(name, () => {
    interruption.abort(new ProblemError({ reason: 'Cancelled', message: `stopped by ${name}` }))
    setTimeout(() => process.exit(EXIT_CODES.Cancelled), LONGEST_GOODBYE)
  })
}

const crash = new Promise<unknown>((resolve) => {
  process.on('uncaughtException', resolve)
  process.on('beforeExit', () => resolve(new Error('The run is waiting for nothing.')))
})

const stdout = new Screen(process.stdout, process.env)
const stderr = new Screen(process.stderr, process.env)

const code = await command({
  args: process.argv.slice(2),
  version: packageJson.version,
  host: {
    cwd: process.cwd(),
    env: process.env,
    stdin: () => buffer(process.stdin),
  },
  stdout,
  stderr,
  clock: systemClock,
  random: systemRandom,
  signal: interruption.signal,
  crash,
}).catch((error: unknown) => {
  // A bug in reporting itself, which the handler above would swallow.
  console.error(error)
  return EXIT_CODES.Failed
})

await Promise.all([stdout.flush(), stderr.flush()])
process.exit(code)
