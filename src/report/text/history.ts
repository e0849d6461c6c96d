import type { RevisionSummary } from '../../model/revision.js'
import { oneLine } from '../../model/sanitize.js'
import { describeRevision, HISTORY_HEADINGS, listImages } from '../history.js'

/** Returns a table of aligned columns, with one line for each image. */
export function formatHistory(history: readonly RevisionSummary[]): string[] {
  if (history.length === 0) return []
  const rows = history.flatMap((revision) => {
    const cells = describeRevision(revision)
    const [first = '', ...others] = listImages(revision, (image) => oneLine(image))
    return [[...cells, first], ...others.map((image) => [...cells.map(() => ''), image])]
  })
  const table = [HISTORY_HEADINGS.map((heading) => heading.toUpperCase()), ...rows]
  const widths = HISTORY_HEADINGS.map((_, index) =>
    Math.max(...table.map((row) => row[index]?.length ?? 0)),
  )
  return table.map((row) => row.map((cell, index) => cell.padEnd(widths[index] ?? 0)).join('  '))
}
