import type { RevisionSummary } from '../../model/revision.js'
import { describeRevision, HISTORY_HEADINGS, listImages } from '../history.js'
import { codeSpan, renderTable } from './syntax.js'

export function renderHistory(history: readonly RevisionSummary[], maxBytes: number): string {
  const toCells = (revision: RevisionSummary): string[] => {
    const [label, time, commit] = describeRevision(revision)
    return [label, codeSpan(time), codeSpan(commit), listImages(revision, codeSpan).join('<br>')]
  }
  return renderTable(HISTORY_HEADINGS, history, toCells, { maxBytes, noun: 'revision' })
}
