import { isAbsolute, relative } from 'node:path'
import picocolors from 'picocolors'
import { CANCELLED, reportException } from '../engine/report-exception.js'
import { run } from '../engine/run.js'
import type { Runtime } from '../engine/runtime.js'
import { EventStream } from '../events/event-stream.js'
import { createAbortScope } from '../model/abort.js'
import { unlessCrashed } from '../model/crash.js'
import type { Phase } from '../model/outcome.js'
import { ProblemError } from '../model/problem.js'
import { detectProvenance } from '../model/provenance.js'
import { oneLine } from '../model/sanitize.js'
import { toLogEntries } from '../report/log.js'
import { buildMinimalReport, buildReport, type Report } from '../report/report.js'
import { formatOtherErrors, formatResult } from '../report/text/closing-result.js'
import type { TextStyle } from '../report/text/lines.js'
import type { Settings } from '../settings/settings.js'
import { parseArguments, type ParsedArguments } from './arguments.js'
import { formatHelp } from './help.js'
import type { OutputStream } from './output-stream.js'
import { ProgressPrinter } from './progress.js'
import { renderManifests } from './render.js'
import { toSettings } from './settings.js'
import { renderStatus } from './status.js'
import { isOfflineVerb } from './verbs.js'
import { rewordReport } from './wording.js'

/** What the command needs from its process. Tests provide their own. */
export interface CommandContext extends Omit<Runtime, 'reporter' | 'result' | 'provenance'> {
  args: string[]
  version: string
  stdout: OutputStream
  stderr: OutputStream
  /** Resolves with the first uncaught exception. */
  crash: Promise<unknown>
}

export const EXIT_CODES: Record<Phase, number> = {
  Completed: 0,
  Paused: 0,
  TimedOut: 70,
  Cancelled: 130,
  Failed: 1,
  PartiallyFailed: 1,
  InProgress: 1,
}

// This omits the engine's advice about applied objects, because `render` and `status` apply nothing.
const INTERRUPTED = new ProblemError({ reason: 'Cancelled', message: CANCELLED.message })

/** Runs the command line in `context.args`, and returns the exit code. */
export async function runCommand(context: CommandContext): Promise<number> {
  const { args, stdout, stderr, host, clock, random, signal } = context
  const parsed = parseArguments(args)
  const { verb, globalFlags } = parsed
  if (globalFlags.has('help') || globalFlags.has('version')) {
    stdout.print(globalFlags.has('help') ? formatHelp(verb) : [context.version])
    return 0
  }
  if (args.length === 0) {
    stderr.print(formatHelp())
    return 1
  }

  const json = globalFlags.has('json')
  const settings = toSettings(parsed)
  const isUsageError = settings instanceof ProblemError
  const logOutput = json || isUsageError || isOfflineVerb(verb) ? stderr : stdout
  const style = createTextStyle(logOutput, host.cwd)
  const progress = new ProgressPrinter(logOutput, {
    style,
    verbose: globalFlags.has('verbose'),
    clock,
  })
  const stream = new EventStream(clock)
  const { reporter, result } = stream
  stream.subscribe((event) => {
    for (const entry of toLogEntries(event)) progress.print(entry)
  })

  const scope = createAbortScope(signal)
  const provenance = detectProvenance(host.env)
  const runtime = { host, reporter, result, clock, random, signal: scope.signal, provenance }
  try {
    if (isUsageError) throw settings
    await unlessCrashed(context.crash, runVerb(parsed, settings, runtime, stdout))
  } catch (error) {
    reportException(reporter, signal.aborted ? INTERRUPTED : error)
  }
  progress.stop()

  const report = buildReportOrWarn(stream, (warning) => stderr.print([warning]))
  // After a crash the engine may still be running. Stop it from making changes that the report omits.
  scope.abort()
  // A run that never started has printed only its errors, and the result would only repeat them.
  if (report.mode) {
    const shown = rewordReport(report)
    logOutput.print([...formatOtherErrors(shown, style), '', ...formatResult(shown, style)])
  }
  if (json && !isOfflineVerb(verb)) stdout.print([JSON.stringify(report)])
  return EXIT_CODES[report.phase]
}

/** The exit code must say what happened in the cluster, even if the report cannot be built. */
export function buildReportOrWarn(stream: EventStream, print: (warning: string) => void): Report {
  try {
    return buildReport(stream.events, stream.elapsed)
  } catch (error) {
    const message = 'could not build the full report'
    const detail = stream.reporter.redactor.redactText(String(error))
    print(oneLine(`Warning: ${message}: ${detail}`))
    return buildMinimalReport(stream.result, [{ message, detail }], stream.elapsed)
  }
}

async function runVerb(
  { verb, globalFlags }: ParsedArguments,
  settings: Settings,
  runtime: Runtime,
  stdout: OutputStream,
): Promise<void> {
  if (!isOfflineVerb(verb)) return run(settings, runtime)

  const format = { json: globalFlags.has('json'), style: createTextStyle(stdout, runtime.host.cwd) }
  const render = verb === 'render' ? renderManifests : renderStatus
  stdout.write(await render(settings, runtime, format))
  const error = await stdout.flush()
  if (!error) return
  const message = `could not write the output: ${error.message}`
  runtime.reporter.error({ reason: 'InternalError', message })
}

function createTextStyle(output: OutputStream, cwd: string): TextStyle {
  return {
    colours: picocolors.createColors(output.hasColour),
    shortenPath(file) {
      const path = relative(cwd, file)
      return path.startsWith('..') || isAbsolute(path) ? file : path
    },
  }
}
