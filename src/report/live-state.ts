// What is running when a run ends: the images after a success, and the workloads after a failure.
import type { ImageChange, LiveWorkload } from '../model/live-state.js'
import { oneLine } from '../model/sanitize.js'
import { formatList, pluralize } from '../model/text.js'
import { formatDownWorkloads } from './outage.js'
import type { Report } from './report.js'

const MAX_WORKLOADS = 3

/** The outage and how to end it, as sentences. */
export function formatOutageLines(report: Report): string[] {
  const down = formatDownWorkloads(report)
  const { next } = report.live ?? {}
  if (!down) return []
  return [`No pods are available in ${down}.`, ...(next ? [oneLine(`Next: ${next}`)] : [])]
}

/** One line for each of the workloads that have the fewest of their pods. */
export function formatNowLive({ live, revision, rollback }: Report): string[] {
  const share = ({ pods }: LiveWorkload): number => pods.available / pods.desired || 0
  const workloads = live?.workloads.toSorted((a, b) => share(a) - share(b)) ?? []
  // After any other failure, the cluster may differ from the revision.
  const isRevision = revision !== undefined && rollback?.result === 'Succeeded'
  const lines = workloads.slice(0, MAX_WORKLOADS).map(({ kind, name, images, pods }) => {
    const { desired, total, updated, available } = pods
    const version = `${formatList(images, 3)}${isRevision ? ` (revision ${revision})` : ''}`
    const split =
      updated < total ? ` on ${updated} of ${total} pods, and an older version on the rest` : ''
    const availability = `${available} of ${pluralize(desired, 'pod')} available`
    return oneLine(`Now live: ${kind}/${name} has ${version}${split}, with ${availability}.`, 1000)
  })
  const omitted = workloads.length - MAX_WORKLOADS
  return omitted > 0 ? [...lines, `… and ${pluralize(omitted, 'more workload')}.`] : lines
}

export interface ImageRow extends ImageChange {
  /** For example, `Deployment/web`. */
  object: string
}

/** The images that a successful run changed or, if it changed none, those that it left as they were. */
export function imageRowsOf({ phase, mode, resources }: Report): ImageRow[] {
  if (phase !== 'Completed') return []
  const rows = resources.flatMap(({ kind, name, images = [] }) =>
    images.map((image) => ({ object: `${kind}/${name}`, ...image })),
  )
  const changed = rows.filter(({ from, to }) => from !== to)
  return changed.length > 0 || mode === 'plan' ? changed : rows
}

/** `web:1 → web:2`, with each image formatted by `format`. */
export function formatImageChange(
  { from, to }: ImageChange,
  format: (image: string) => string = String,
): string {
  if (from === undefined) return `${format(to)} (new)`
  return from === to ? `${format(to)} (unchanged)` : `${format(from)} → ${format(to)}`
}
