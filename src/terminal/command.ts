import { isAbsolute, relative } from 'node:path'
import picocolors from 'picocolors'
import { reportException } from '../engine/report-error.js'
import { run } from '../engine/run.js'
import type { Runtime } from '../engine/runtime.js'
import { createAbortScope } from '../model/abort.js'
import type { Phase } from '../model/outcome.js'
import { ProblemError } from '../model/problem.js'
import { EventStream } from '../events/event-stream.js'
import { toLogEntries } from '../report/log.js'
import { buildReport } from '../report/report.js'
import { type Style, verdictLines } from '../report/text.js'
import type { Settings } from '../settings/settings.js'
import { type Invocation, readArguments } from './arguments.js'
import { helpLines } from './help.js'
import { render, status } from './offline.js'
import { Progress } from './progress.js'
import { provenanceOf } from './provenance.js'
import type { Screen } from './screen.js'
import { settingsOf } from './settings.js'
import { isOffline } from './verbs.js'

/** The process, as the command sees it. */
export interface Terminal extends Omit<Runtime, 'reporter' | 'result' | 'provenance'> {
  args: string[]
  version: string
  stdout: Screen
  stderr: Screen
  /** Gives the first exception that nothing caught. */
  crash: Promise<unknown>
}

export const EXIT_CODES: Record<Phase, number> = {
  Completed: 0,
  TimedOut: 70,
  Cancelled: 130,
  Failed: 1,
  PartiallyFailed: 1,
  InProgress: 1,
}

const INTERRUPTED = new ProblemError({ reason: 'Cancelled', message: 'the run was interrupted' })

/** Gives the exit code. */
export async function command(terminal: Terminal): Promise<number> {
  const { args, stdout, stderr, host, clock, random, signal } = terminal
  const invocation = readArguments(args)
  const { verb, switches } = invocation
  if (switches.has('help') || switches.has('version')) {
    stdout.print(switches.has('help') ? helpLines(verb) : [terminal.version])
    return 0
  }
  if (args.length === 0) {
    stderr.print(helpLines())
    return 1
  }

  const json = switches.has('json')
  const settings = settingsOf(invocation)
  const refused = settings instanceof ProblemError
  const screen = json || refused || isOffline(verb) ? stderr : stdout
  const style = styleOf(screen, host.cwd)
  const progress = new Progress(screen, { style, verbose: switches.has('verbose'), clock })
  const stream = new EventStream(clock)
  const { reporter, result } = stream
  stream.subscribe((event) => {
    for (const entry of toLogEntries(event)) progress.show(entry)
  })

  const scope = createAbortScope(signal)
  const provenance = provenanceOf(host.env)
  const runtime = { host, reporter, result, clock, random, signal: scope.signal, provenance }
  await Promise.race([
    refused ? Promise.reject(settings) : perform(invocation, settings, runtime, stdout),
    terminal.crash.then((error) => Promise.reject(error as Error)),
  ]).catch((error: unknown) => reportException(reporter, signal.aborted ? INTERRUPTED : error))
  progress.stop()

  const report = buildReport(stream.events, stream.elapsed)
  // An engine that outlived a crash must not go on writing behind the report's back.
  scope.abort()
  // A run that never started has printed nothing but its errors: a verdict would only repeat them.
  if (report.mode) screen.print(['', ...verdictLines(report, style)])
  if (json && !isOffline(verb)) stdout.print([JSON.stringify(report)])
  return EXIT_CODES[report.phase]
}

async function perform(
  { verb, switches }: Invocation,
  settings: Settings,
  runtime: Runtime,
  stdout: Screen,
): Promise<void> {
  if (!isOffline(verb)) return run(settings, runtime)

  const format = { json: switches.has('json'), style: styleOf(stdout, runtime.host.cwd) }
  stdout.write(await { render, status }[verb](settings, runtime, format))
  const error = await stdout.flush()
  if (!error) return
  const message = `could not write the output: ${error.message}`
  runtime.reporter.error({ reason: 'InternalError', message })
}

function styleOf(screen: Screen, cwd: string): Style {
  return {
    colours: picocolors.createColors(screen.colour),
    shorten(file) {
      const path = relative(cwd, file)
      return path.startsWith('..') || isAbsolute(path) ? file : path
    },
  }
}
