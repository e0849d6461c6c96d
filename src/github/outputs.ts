import { truncate } from '../model/sanitize.js'
import { totalsByCheck } from '../report/check-totals.js'
import { formatPosition, type ShortenPath } from '../report/note.js'
import type { Report } from '../report/report.js'
import { sortWorstFirst, type ResourceResult } from '../report/resources.js'
import type { OutputName } from '../settings/outputs.js'
import type { ReportFiles } from './files.js'

// An output is often passed on in an environment variable, which is limited to 128 KiB.
const MAX_RESOURCES_BYTES = 64 * 1024

/** Returns the value of each output, in the order in which the outputs must be written. */
export function buildOutputs(
  report: Report,
  files: ReportFiles | undefined,
  shortenPath: ShortenPath,
): Record<OutputName, string> {
  const { failure, counts, errors } = report
  const location = errors[0]?.position
    ? ` at ${formatPosition(errors[0].position, shortenPath)}`
    : ''
  return {
    'warning-count': String(counts.warnings),
    'error-count': String(counts.errors),
    'failure-reason': failure?.reason ?? '',
    'failure-message': failure ? failure.message + location : '',
    rollback: report.rollback?.result ?? 'None',
    changed: String(report.changed),
    revision: String(report.revision ?? ''),
    candidate: report.phase === 'Paused' ? (report.candidate?.id ?? '') : '',
    'retry-count': String(counts.retries),
    duration: String(Math.round(report.duration * 10) / 10),
    resources: serializeResources(report.resources),
    checks: JSON.stringify(totalsByCheck(report.checks ?? [])),
    url: report.url ?? '',
    'report-file': files?.report ?? '',
    'log-file': files?.log ?? '',
    status: report.status,
    // Written last, so that the phase is still InProgress if the process is killed while writing.
    phase: report.phase,
  }
}

/** Serializes the resources in their original order. If they do not all fit, omits the healthiest. */
function serializeResources(resources: ResourceResult[]): string {
  const kept = new Map<ResourceResult, string>()
  let bytesLeft = MAX_RESOURCES_BYTES - 1
  for (const resource of sortWorstFirst(resources)) {
    const { apiVersion, kind, namespace, name, action, state } = resource
    const message = truncate(resource.message, 200)
    const json = JSON.stringify({ apiVersion, kind, namespace, name, action, state, message })
    bytesLeft -= Buffer.byteLength(json) + 1
    if (bytesLeft < 0) break
    kept.set(resource, json)
  }
  return `[${resources.flatMap((resource) => kept.get(resource) ?? []).join(',')}]`
}
