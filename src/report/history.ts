// The cells of the table that `mode: history` shows, as text and as Markdown.
import type { RevisionSummary } from '../model/revision.js'
import { oneLine } from '../model/sanitize.js'

export const HISTORY_HEADINGS = ['Revision', 'Deployed', 'Commit', 'Images']
const COMMIT_LENGTH = 7
/** For each revision. The JSON report has all of them. */
const MAX_IMAGES = 20

export function describeRevision(
  summary: RevisionSummary,
): [label: string, time: string, commit: string] {
  const { revision, time, commit = '', live, abandoned } = summary
  const remark = live ? ' (live)' : abandoned ? ' (rolled back from)' : ''
  return [
    `${revision}${remark}`,
    oneLine(time.replace(/T(\d\d:\d\d).*Z$/, ' $1 UTC')),
    oneLine(commit.slice(0, COMMIT_LENGTH)),
  ]
}

export function listImages(
  { images }: RevisionSummary,
  format: (image: string) => string,
): string[] {
  if (!images) return ['unknown']
  const omitted = images.length - MAX_IMAGES
  return [
    ...images.slice(0, MAX_IMAGES).map(format),
    ...(omitted > 0 ? [`… and ${omitted} more`] : []),
  ]
}
