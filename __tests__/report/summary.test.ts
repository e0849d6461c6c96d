import { readFileSync } from 'node:fs'
import { expect, test } from '@jest/globals'
import { codeBlock, escapeInline } from '../../src/report/markdown.js'
import { renderComment, renderJobSummary } from '../../src/report/summary.js'
import { planRun, ref, rolledBackRun, Run, shortenPath, web } from './runs.js'

const sample = (name: string) =>
  readFileSync(new URL(`samples/${name}`, import.meta.url), 'utf8').trimEnd()

test('a failure that was rolled back', async () => {
  expect(renderJobSummary((await rolledBackRun()).report, shortenPath)).toBe(sample('rolled-back.txt'))
})

test('a plan', () => {
  expect(renderJobSummary(planRun().report, shortenPath)).toBe(sample('plan.txt'))
})

test('a success gives its address, and folds the rest away', () => {
  const run = new Run().act(web, 'Created').reach(web, 'Ready', '1 of 1 ready')
  run.reporter.emit({ type: 'url', url: 'https://shop.test' })
  expect(renderJobSummary(run.report, shortenPath).split('\n\n').slice(0, 4)).toEqual([
    '## ✅ Completed in 0ms',
    '1 object: 1 created.',
    '<https://shop.test>',
    '<details><summary>1 object went well</summary>',
  ])
})

test('a comment has the cause, and no log tail', async () => {
  const comment = renderComment((await rolledBackRun()).report, shortenPath)
  expect(comment).toContain('exited with code 3')
  expect(comment).not.toContain('no-42-database')
})

test.each(['deploy', 'plan'] as const)(
  'a %s of a thousand wordy failures stays within the limits',
  (mode) => {
    const run = new Run(mode)
    const text = `${'語'.repeat(200)}\n`.repeat(20)
    const evidence = { events: [], logs: [{ pod: 'web', container: 'app', previous: false, text }] }
    for (let index = 0; index < 1000; index++) {
      const object = ref('Deployment', `web-${index}`)
      run
        .act(object, index % 2 ? 'Created' : 'Configured', { diff: text })
        .fail(object, { detail: text, evidence })
      run
        .act(ref('Service', `web-${index}`), 'Unchanged')
        .reach(ref('Service', `web-${index}`), 'Ready')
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
])('%j reads as %j', (text, markdown) => {
  expect(escapeInline(text)).toBe(markdown)
})

test('a codeBlock is longer than any that it holds', () => {
  expect(codeBlock(['````'])).toBe('`````text\n````\n`````')
})
