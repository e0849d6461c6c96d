import type { Api } from '../cluster/api.js'
import { hasCode } from '../cluster/api-error.js'
import type { Finding } from '../health/core/health.js'
import { containersOf, containerStatusOf, eventTime } from '../health/core/status.js'
import type { KubeEvent } from '../model/kinds.js'
import type { Evidence } from '../model/problem.js'
import type { Redactor } from '../redact/redactor.js'

// The kubelet follows each failed pull, which has its own event, with one of these.
const ECHO = /^Error: (ErrImagePull|ImagePullBackOff)$/

const MOST_EVENTS = 10
const TAIL_LINES = 40
const TAIL_CHARACTERS = 16 * 1024
const MOST_BYTES_FETCHED = 1024 * 1024

export function mergeEvents(events: readonly KubeEvent[]): Evidence['events'] {
  const merged = new Map<string, Evidence['events'][number]>()
  for (const event of events.toSorted((a, b) => eventTime(a).localeCompare(eventTime(b)))) {
    const { involvedObject, reason = '', message = '', series } = event
    if (ECHO.test(message)) continue
    const object = `${involvedObject.kind ?? ''}/${involvedObject.name ?? ''}`
    // A controller names another pod in each try.
    const key = [object, reason, message.replace(/pods "[^"]*"/, '')].join('\n')
    const count = (merged.get(key)?.count ?? 0) + (series?.count ?? event.count ?? 1)
    merged.delete(key)
    merged.set(key, { object, reason, message: message.trim(), count })
  }
  return [...merged.values()].slice(-MOST_EVENTS)
}

/** How the finding's container last ended. */
export function endOf(
  finding: Finding,
  podLogs: boolean,
): Pick<Evidence, 'exitCode' | 'terminationMessage'> {
  const status = containerStatusOf(finding.subject, finding.container)
  const end = status?.state?.terminated ?? status?.lastState?.terminated
  const container = containersOf(finding.subject).find(({ name }) => name === finding.container)
  const mayBeLog = container?.terminationMessagePolicy === 'FallbackToLogsOnError'
  return {
    exitCode: end?.exitCode,
    terminationMessage: mayBeLog && !podLogs ? undefined : end?.message?.trim(),
  }
}

/** The tails of the container's latest run and of the one before it. */
export async function logsOf(
  api: Api,
  finding: Finding,
  redactor: Redactor,
): Promise<Evidence['logs']> {
  const {
    state,
    lastState,
    name: container = '',
  } = containerStatusOf(finding.subject, finding.container) ?? {}
  const { name: pod, namespace = '' } = finding.subject.metadata
  // While it waits to restart, its latest run is the one that the API calls previous.
  const runs = [
    ...((state?.running ?? state?.terminated) ? [false] : []),
    ...(lastState?.terminated ? [true] : []),
  ]
  const logs = await Promise.all(
    runs.map(async (previous) => {
      const query = { container, previous, tailLines: TAIL_LINES, limitBytes: MOST_BYTES_FETCHED }
      const text = await api.logTail(namespace, pod, query).catch((error: unknown) => {
        // The run, or the pod, has been cleaned up since.
        if (hasCode(error, 400, 404)) return ''
        throw error
      })
      return { pod, container, previous, text: tailOf(text, redactor) }
    }),
  )
  return logs.filter(({ text }, index) => text && (index === 0 || text !== logs[0]?.text))
}

/** Redacted before it is cut, lest half a secret be left. */
function tailOf(text: string, redactor: Redactor): string {
  if (text.startsWith('unable to retrieve container logs for ')) return ''
  const cutShort = Buffer.byteLength(text) >= MOST_BYTES_FETCHED
  const whole = cutShort ? text.slice(0, text.lastIndexOf('\n') + 1) : text
  return redactor.text(whole).trimEnd().slice(-TAIL_CHARACTERS)
}
