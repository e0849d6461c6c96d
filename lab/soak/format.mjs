// Formats the soak test's results for the terminal.
import { LAST_WORDS } from './password.mjs'

/** One line for a step that was right. Otherwise the violations and the runs' logs follow. */
export function formatStep({ seed, site, name, runs, violations }) {
  const kind = [site.isChart ? 'chart' : 'files', site.via ?? 'virtual'].join(', ')
  const ends = runs.map(
    (run) => `${describeCommand(run.command)}: ${describeEnd(run)} in ${run.seconds.toFixed(1)} s`,
  )
  const line = `${seed} (${kind}) ${name}: ${ends.join(' | ')}`
  if (violations.length === 0) return line
  const logs = runs.flatMap(({ command, faults, interruptedWrite, log }) => [
    JSON.stringify({ command, faults: [...new Set(faults)], interruptedWrite }),
    log.trimEnd().replace(/^/gm, '│ '),
  ])
  const messages = violations.map(({ kind, message }) => `WRONG ${seed}, ${kind}: ${message}`)
  return [line, ...messages, ...logs].join('\n')
}

export function formatTotals(results) {
  const runs = results.flatMap((result) => result.runs)
  const wrongSteps = results.filter(({ violations }) => violations.length > 0)
  const requestCount = results.reduce((sum, result) => sum + result.requestCount, 0)
  const sections = {
    Steps: results.map(({ name }) => name),
    Results: runs.map(describeEnd),
    Runs: results.flatMap(({ site, runs }) => runs.flatMap((run) => traitsOf(site, run))),
    Faults: runs.flatMap(({ faults }) => faults),
    [`Excused failures among ${requestCount} requests`]: results.flatMap(({ excuses }) => excuses),
    'Steps with a violation': wrongSteps.flatMap(({ violations }) => [
      ...new Set(violations.map(({ kind }) => kind)),
    ]),
  }
  return [
    ...Object.entries(sections).flatMap(([title, values]) => [`${title}:`, ...countLines(values)]),
    `${wrongSteps.length} of ${results.length} steps, with ${runs.length} runs, had a wrong result.`,
  ].join('\n')
}

function traitsOf(site, { command, log }) {
  return [
    `mode ${command.mode}`,
    command.strategy && `strategy ${command.strategy}${site.via ? ', under traffic' : ''}`,
    command.hasChecks && 'with checks',
    site.isChart && 'of a chart',
    log.includes(LAST_WORDS) && 'showed a log that held the password',
  ].filter(Boolean)
}

function describeCommand({ mode, strategy, version, revision }) {
  return [strategy ?? mode, version?.id, version?.flaw, revision].filter(Boolean).join(' ')
}

function describeEnd({ interruptedBy, outputs }) {
  if (interruptedBy === 'kill') return 'killed'
  const rollback = outputs.rollback !== 'None' && `rollback ${outputs.rollback}`
  return [outputs.phase, outputs['failure-reason'], rollback].filter(Boolean).join(', ')
}

function countLines(values) {
  const counts = new Map()
  for (const value of values.toSorted()) counts.set(value, (counts.get(value) ?? 0) + 1)
  return [...counts].map(([value, count]) => `${String(count).padStart(7)}  ${value}`)
}
