import { expect, test } from '@jest/globals'
import picocolors from 'picocolors'
import { formatResult } from '../../src/report/text/closing-result.js'
import { LiveLog } from '../../src/report/text/live-log.js'
import { planRun, ref, rolledBackRun, Run, shortenPath, web } from './runs.js'

function logOf({ entries }: Run): string[] {
  const log = new LiveLog({ shortenPath })
  return entries.flatMap((entry) => log.format(entry, entry.level !== 'debug'))
}

test('the log and the result together explain a cause once', async () => {
  const run = await rolledBackRun()
  const text = [...logOf(run), ...formatResult(run.report, { shortenPath })].join('\n')

  expect(text).toContain(
    'Error: Deployment shop/web: container keeps crashing\n  Exit code: 3\n  BackOff',
  )
  for (const once of ['exited with code 3', 'no-42-database', 'Next:', 'BackOff', 'web.yaml:21']) {
    expect(text.split(once)).toHaveLength(2)
  }
})

test("a pod's warning takes one line, and its error does not repeat it", () => {
  const run = new Run().setAction(web, 'Configured')
  const note = {
    object: web,
    message: 'keeps crashing',
    detail: 'exit code 1',
    chain: ['a', 'b'],
    next: 'x',
  }
  run.reporter.warning(note)

  expect(logOf(run.fail(web, note)).slice(2)).toEqual([
    'Warning: Deployment shop/web: keeps crashing: exit code 1',
    'Error: Deployment shop/web: this is now a permanent failure (CrashLoop)',
  ])
})

test('a log that is too long for the result is printed when it is read', () => {
  const text = Array.from({ length: 30 }, (_, index) => `line ${index}`).join('\n')
  const evidence = { events: [], logs: [{ pod: 'web', container: 'app', previous: false, text }] }
  expect(logOf(new Run().setAction(web, 'Created').fail(web, { evidence }))).toContain(
    '    | line 0',
  )
})

test('an error before any rollout is left to the result', () => {
  expect(logOf(new Run().fail(web))).toEqual(['connected'])
})

test('a diff is coloured when colours are enabled', () => {
  const colours = picocolors.createColors(true)
  expect(new LiveLog({ shortenPath, colours }).format(planRun().entries[2])).toEqual([
    'ConfigMap shop/settings: configured',
    colours.cyan('  @@ -1,2 +1,2 @@'),
    '   data:',
    colours.red('  -  colour: blue'),
    colours.green('  +  colour: green'),
  ])
})

test("a first plan's log names every object, and bounds their diffs but not a later change", () => {
  const run = new Run('plan')
  for (let index = 0; index < 100; index++) {
    run.setAction(ref('ConfigMap', `c${index}`), 'Created', { diff: '+line\n'.repeat(90) })
  }
  const lines = logOf(run.setAction(web, 'Configured', { diff: '+image' }))

  expect(lines.length).toBeLessThan(310)
  expect(lines.filter((line) => line.endsWith(': created'))).toHaveLength(100)
  expect(lines.filter((line) => line.includes('left out of the log'))).toHaveLength(1)
  expect(lines.at(-1)).toBe('  +image')
})
