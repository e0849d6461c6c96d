import { readFileSync } from 'node:fs'
import { expect, test } from '@jest/globals'
import { codeBlock, escapeInline } from '../../src/report/markdown.js'
import { renderComment, renderJobSummary } from '../../src/report/summary.js'
import { planRun, ref, rolledBackRun, Run, shortenPath, web } from './runs.js'

const readSample = (name: string) =>
  readFileSync(new URL(`samples/${name}`, import.meta.url), 'utf8').trimEnd()

test('the summary of a rolled-back failure matches the sample', async () => {
  expect(renderJobSummary((await rolledBackRun()).report, shortenPath)).toBe(
    readSample('rolled-back.txt'),
  )
})

test('the summary of a plan matches the sample', () => {
  expect(renderJobSummary(planRun().report, shortenPath)).toBe(readSample('plan.txt'))
})

test('the summary of a successful run shows the URL and collapses the objects', () => {
  const run = new Run().setAction(web, 'Created').setState(web, 'Ready', '1 of 1 ready')
  run.reporter.emit({ type: 'url', note: { message: 'url' }, url: 'https://shop.test' })
  expect(renderJobSummary(run.report, shortenPath).split('\n\n').slice(0, 4)).toEqual([
    '## ✅ Completed in 0ms',
    '1 object: 1 created.',
    '<https://shop.test>',
    '<details><summary>1 object succeeded</summary>',
  ])
})

test('a comment includes the root cause but no container logs', async () => {
  const comment = renderComment((await rolledBackRun()).report, shortenPath)
  expect(comment).toContain('exited with code 3')
  expect(comment).not.toContain('no-42-database')
})

test.each(['deploy', 'plan'] as const)(
  'a %s with a thousand long errors stays within the size limits',
  (mode) => {
    const run = new Run(mode)
    const text = `${'語'.repeat(200)}\n`.repeat(20)
    const evidence = { events: [], logs: [{ pod: 'web', container: 'app', previous: false, text }] }
    for (let index = 0; index < 1000; index++) {
      const object = ref('Deployment', `web-${index}`)
      run
        .setAction(object, index % 2 ? 'Created' : 'Configured', { diff: text })
        .fail(object, { detail: text, evidence })
      run
        .setAction(ref('Service', `web-${index}`), 'Unchanged')
        .setState(ref('Service', `web-${index}`), 'Ready')
      run.reporter.warning({ object, message: text })
      run.reporter.notice({ object, message: text })
    }
    const note = { reason: 'CrashLoop', message: text, detail: text } as const
    run.reporter.emit({ type: 'rollback-failed', note, restored: [], seconds: 1 })
    const { report } = run
    const summary = renderJobSummary(report, shortenPath)
    expect(Buffer.byteLength(summary)).toBeLessThan(600_000)
    expect(summary).toMatch(/… and \d+ more errors/)
    expect(Buffer.byteLength(renderComment(report, shortenPath))).toBeLessThan(64_000)
  },
)

test.each([
  ['secret "keys" not found', 'secret "keys" not found'],
  ['no-42-database (after 4.2s)', 'no-42-database (after 4.2s)'],
  ['pull ghcr.io/acme/web:1, then', 'pull `ghcr.io/acme/web:1`, then'],
  ['use `mode: watch`.', 'use `mode: watch`.'],
  ['ask @team about #1', 'ask `@team` about `#1`'],
  ['1. first', '`1`. first'],
])('%j is escaped as %j', (text, markdown) => {
  expect(escapeInline(text)).toBe(markdown)
})

test('the fence of a code block is longer than any fence in its content', () => {
  expect(codeBlock(['````'])).toBe('`````text\n````\n`````')
})
