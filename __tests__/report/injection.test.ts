import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import MarkdownIt from 'markdown-it'
import { buildAnnotations } from '../../src/github/annotations.js'
import { renderComment, renderJobSummary } from '../../src/report/markdown/summary.js'
import { formatOtherErrors, formatResult } from '../../src/report/text/closing-result.js'
import { LiveLog } from '../../src/report/text/live-log.js'
import { renderTimeline } from '../../src/report/markdown/timeline.js'
import { Run, shortenPath } from './runs.js'

const FIXED_SEED = { seed: 1, numRuns: 150 }
const SPECIAL_FRAGMENTS = [
  ...[
    '::',
    ':',
    'error::x',
    '##[',
    '#',
    '[error]',
    '\n',
    '\r',
    '\r\n',
    ' ',
    '    ',
    '\t',
    '\u2028',
    '\u0085',
  ],
  ...[
    '\x1b[2J',
    '\x1b',
    '\x9b',
    '\0',
    '\u202e',
    '\u200b',
    '\u00a0',
    '\ud800',
    '`',
    '```',
    '~~~',
    '\\',
    '|',
    '*',
    '_',
    '~~',
  ],
  ...[
    '<img src=x>',
    '</details>',
    '<!--',
    '&lt;',
    '[a](b)',
    '![',
    '](',
    'https://x.test',
    'www.x.test',
    '@team',
    '#1',
    ':+1:',
    '$x$',
  ],
  ...['1.', '1)', '-', '>', '===', '(', ')', '"', '.', '%%{init:{}}%%', ';', 'click ', 'a'],
]
const untrustedText = fc
  .array(fc.constantFrom(...SPECIAL_FRAGMENTS), { maxLength: 8 })
  .map((fragments) => fragments.join(''))

/** Creates a run with `text` in every field whose value can come from a manifest or the cluster. */
async function createRunContaining(text: string, mode: 'deploy' | 'plan') {
  const run = new Run(mode)
  const object = { apiVersion: 'v1', kind: text, namespace: text, name: text }
  const note = {
    object,
    message: text,
    detail: text,
    next: text,
    chain: [text, text],
    position: { file: `/repo/${text}` },
  }
  run.reporter.section(text)
  run.reporter.emit({
    type: 'connected',
    note: { message: 'connected' },
    target: { server: text, context: text, namespace: text },
  })
  run.reporter.warning({ ...note, object: undefined })
  run.reporter.notice(note)
  run.reporter.emit({ type: 'applied', object, action: 'Configured' })
  run.reporter.emit({ type: 'output', source: text, note: { message: text } })
  const images = [{ from: text, to: `${text}2` }]
  run.reporter.emit({
    type: 'planned',
    note: { object, message: '' },
    action: 'Configured',
    diff: text,
    images,
  })
  await run.clock.advance(2000)
  if (mode === 'plan') {
    run.reporter.info(text)
    run.reporter.emit({ type: 'url', note: { message: 'url' }, url: `x${text}` })
    return run
  }
  const events = [{ object: text, reason: text, message: text, count: 2 }]
  const logs = [{ pod: text, container: text, previous: false, text }]
  const output = { kind: 'body', text } as const
  run.fail(object, { ...note, evidence: { terminationMessage: text, events, logs, output } })
  const counts = { passed: 0, failed: 1, unknown: 0 }
  const chart = { values: [0, 1], seconds: 1 }
  const check = {
    name: text,
    step: text,
    kind: 'prometheus',
    result: 'Failed',
    ...counts,
    chart,
  } as const
  run.reporter.emit({ type: 'check', note, check })
  const pods = { desired: 1, total: 1, updated: 1, available: 0 }
  const workloads = [{ ...object, images: [text], pods, isDown: true }]
  run.reporter.emit({ type: 'live', state: { workloads, next: text } })
  run.reporter.info(note)
  const problem = { ...note, reason: 'CrashLoop' } as const
  run.reporter.emit({ type: 'rollback-failed', note: problem, restored: [], seconds: 1 })
  return run
}

function forAllRuns(check: (run: Run) => void) {
  const modes = fc.constantFrom('deploy' as const, 'plan' as const)
  return fc.assert(
    fc.asyncProperty(untrustedText, modes, async (text, mode) =>
      check(await createRunContaining(text, mode)),
    ),
    FIXED_SEED,
  )
}

test('no printed line contains a workflow command or a terminal control character', () =>
  forAllRuns(({ entries, report }) => {
    const log = new LiveLog({ shortenPath })
    const lines = [
      ...entries.flatMap((entry) => log.format(entry)),
      ...formatOtherErrors(report, { shortenPath }),
      ...formatResult(report, { shortenPath }),
      ...buildAnnotations(report, { cwd: '/repo', env: {} }).flatMap(({ message }) =>
        message.split('\n'),
      ),
    ]
    expect(lines.filter((line) => /^\s*::|##\[|[^\P{C}\t]|\p{Zl}/u.test(line))).toEqual([])
  }))

const ALLOWED_HTML =
  /^(<details><summary>(\d+ [a-z ]+|Events and full logs)<\/summary>|<\/details>|<\/?sub>|<br>)\n?$/
const ALLOWED_TOKEN_TYPES =
  /^(inline|text|softbreak|code_inline|fence|(heading|paragraph|blockquote|bullet_list|list_item|strong|table|thead|tbody|tr|th|td)_(open|close))$/
const ALLOWED_BOLD_TEXT = /^(Reason|Seen in|Next):$/

test.each([renderJobSummary, renderComment])('untrusted text cannot add markup to %p', (render) =>
  forAllRuns(({ report }) => {
    const blocks = new MarkdownIt({ html: true, linkify: true }).parse(
      render(report, shortenPath),
      {},
    )
    const tokens = blocks.flatMap((block) => [block, ...(block.children ?? [])])
    const unexpected = tokens.filter(({ type, content }, index) => {
      if (type.startsWith('html')) return !ALLOWED_HTML.test(content)
      if (type === 'strong_open') return !ALLOWED_BOLD_TEXT.test(tokens[index + 1].content)
      // GitHub's extensions to Markdown: mentions, references, emoji and mathematics.
      if (type === 'text') return /[@#$`<|]|:[\w+]+:/.test(content)
      return !ALLOWED_TOKEN_TYPES.test(type)
    })
    expect(unexpected).toEqual([])
    // The footer is parsed as HTML only if no code block or span was left unclosed.
    expect(tokens.at(-2)?.content).toBe('</sub>')
  }),
)

test('an object name cannot break out of its label in the timeline', () =>
  forAllRuns(({ report }) => {
    const tasks = renderTimeline({ ...report, mode: 'deploy' })
      .split('todayMarker off\n')[1]
      .split('\n')
      .slice(0, -1)
    expect(tasks).toHaveLength(report.rollback ? 2 : 1)
    for (const task of tasks) {
      expect(task).toMatch(
        /^ {2}[✓❌…] [\w./-]+…?( \(\ds\))? :(crit, done|active), [\d :.-]+, [\d :.-]+$/,
      )
    }
  }))
