// Renders the result of `mode: history`.
import type { RevisionSummary } from '../model/revision.js'
import { oneLine } from '../model/sanitize.js'
import { codeSpan, renderWithinLimit, section, tableRow } from './markdown.js'

const HEADINGS = ['Revision', 'Deployed', 'Commit', 'Images']
const COMMIT_LENGTH = 7
/** For each revision. The JSON report has all of them. */
const MAX_IMAGES = 20

/** Returns a table of aligned columns, with one line for each image. */
export function formatHistory(history: readonly RevisionSummary[]): string[] {
  if (history.length === 0) return []
  const rows = history.flatMap((revision) => {
    const cells = describe(revision)
    const [first = '', ...others] = listImages(revision, (image) => oneLine(image))
    return [[...cells, first], ...others.map((image) => [...cells.map(() => ''), image])]
  })
  const table = [HEADINGS.map((heading) => heading.toUpperCase()), ...rows]
  const widths = HEADINGS.map((_, index) =>
    Math.max(...table.map((row) => row[index]?.length ?? 0)),
  )
  return table.map((row) => row.map((cell, index) => cell.padEnd(widths[index] ?? 0)).join('  '))
}

export function renderHistory(history: readonly RevisionSummary[], maxBytes: number): string {
  if (history.length === 0) return ''
  const render = (revision: RevisionSummary): string => {
    const [label, time, commit] = describe(revision)
    const images = listImages(revision, codeSpan).join('<br>')
    return tableRow([label, codeSpan(time), codeSpan(commit), images])
  }
  const rows = renderWithinLimit(history, render, { maxBytes, noun: 'revision', separator: '\n' })
  const header = [tableRow(HEADINGS), tableRow(HEADINGS.map(() => '---'))]
  return section('Revisions', [...header, rows].join('\n'))
}

function describe(summary: RevisionSummary): [label: string, time: string, commit: string] {
  const { revision, time, commit = '', live, abandoned } = summary
  const remark = live ? ' (live)' : abandoned ? ' (rolled back from)' : ''
  return [
    `${revision}${remark}`,
    oneLine(time.replace(/T(\d\d:\d\d).*Z$/, ' $1 UTC')),
    oneLine(commit.slice(0, COMMIT_LENGTH)),
  ]
}

function listImages({ images }: RevisionSummary, format: (image: string) => string): string[] {
  if (!images) return ['unknown']
  const omitted = images.length - MAX_IMAGES
  return [
    ...images.slice(0, MAX_IMAGES).map(format),
    ...(omitted > 0 ? [`… and ${omitted} more`] : []),
  ]
}
