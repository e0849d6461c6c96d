import { truncate } from '../model/sanitize.js'
import { placeOf, type ShortenPath } from '../report/note.js'
import type { Report } from '../report/report.js'
import { worstFirst, type ResourceResult } from '../report/resources.js'
import type { OutputName } from '../settings/outputs.js'
import type { ReportFiles } from './files.js'

// An output is often passed on in an environment variable, which holds 128 KiB at most.
const MOST_RESOURCE_BYTES = 64 * 1024

export function outputsOf(
  report: Report,
  files: ReportFiles | undefined,
  shorten: ShortenPath,
): Record<OutputName, string> {
  const { failure, counts, errors } = report
  const place = errors[0]?.position ? ` at ${placeOf(errors[0].position, shorten)}` : ''
  return {
    'warning-count': String(counts.warnings),
    'error-count': String(counts.errors),
    'failure-reason': failure?.reason ?? '',
    'failure-message': failure ? failure.message + place : '',
    rollback: report.rollback?.result ?? 'None',
    changed: String(report.changed),
    revision: String(report.revision ?? ''),
    'retry-count': String(counts.retries),
    duration: String(Math.round(report.duration * 10) / 10),
    resources: resourcesJson(report.resources),
    url: report.url ?? '',
    'report-file': files?.report ?? '',
    'log-file': files?.log ?? '',
    status: report.status,
    // Last, so that a step killed while it writes these is still InProgress.
    phase: report.phase,
  }
}

/** In their own order, less the healthiest where not all of them fit. */
function resourcesJson(resources: ResourceResult[]): string {
  const kept = new Map<ResourceResult, string>()
  let room = MOST_RESOURCE_BYTES - 1
  for (const resource of worstFirst(resources)) {
    const { apiVersion, kind, namespace, name, action, state } = resource
    const message = truncate(resource.message, 200)
    const json = JSON.stringify({ apiVersion, kind, namespace, name, action, state, message })
    room -= Buffer.byteLength(json) + 1
    if (room < 0) break
    kept.set(resource, json)
  }
  return `[${resources.flatMap((resource) => kept.get(resource) ?? []).join(',')}]`
}
