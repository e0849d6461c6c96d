import type { Api } from '../../cluster/api.js'
import { hasCode } from '../../cluster/api-error.js'
import type { Finding } from '../../health/core/health.js'
import { containersOf, containerStatusOf, eventTime } from '../../health/core/status.js'
import type { KubeEvent } from '../../model/kinds.js'
import type { Evidence } from '../../model/problem.js'
import type { Redactor } from '../../redact/redactor.js'

/** A pod, and the name of one of its containers. */
export type ContainerRef = Pick<Finding, 'subject' | 'container'>

// After the event that explains a failed pull, the kubelet emits one of these, which adds nothing.
const REDUNDANT_PULL_EVENT = /^Error: (ErrImagePull|ImagePullBackOff)$/

// The kubelet returns this text as if it were the log when the container has been removed.
export const LOG_UNAVAILABLE_PREFIX = 'unable to retrieve container logs for '

const MAX_EVENTS = 10
const MAX_LOG_LINES = 40
const MAX_LOG_CHARACTERS = 16 * 1024
const MAX_FETCHED_LOG_BYTES = 1024 * 1024

/** Merges repeated events and adds up their counts. Returns the most recent ones, oldest first. */
export function mergeEvents(events: readonly KubeEvent[]): Evidence['events'] {
  const merged = new Map<string, Evidence['events'][number]>()
  for (const event of events.toSorted((a, b) => eventTime(a).localeCompare(eventTime(b)))) {
    const { involvedObject, reason = '', message = '', series } = event
    if (REDUNDANT_PULL_EVENT.test(message)) continue
    const object = `${involvedObject.kind ?? ''}/${involvedObject.name ?? ''}`
    // A controller generates a new pod name for each attempt, so the name is not part of the key.
    const key = [object, reason, message.replace(/pods "[^"]*"/, '')].join('\n')
    const count = (merged.get(key)?.count ?? 0) + (series?.count ?? event.count ?? 1)
    // Deleting the entry first moves it to the end of the map's order.
    merged.delete(key)
    merged.set(key, { object, reason, message: message.trim(), count })
  }
  return [...merged.values()].slice(-MAX_EVENTS)
}

/**
 * Returns the exit code and termination message from the last time that the finding's container
 * exited. If `podLogs` is false, a message that may contain log output is omitted.
 */
export function lastTerminationOf(
  finding: ContainerRef,
  podLogs: boolean,
): Pick<Evidence, 'exitCode' | 'terminationMessage'> {
  const status = containerStatusOf(finding.subject, finding.container)
  const terminated = status?.state?.terminated ?? status?.lastState?.terminated
  const container = containersOf(finding.subject).find(({ name }) => name === finding.container)
  const mayContainLog = container?.terminationMessagePolicy === 'FallbackToLogsOnError'
  return {
    exitCode: terminated?.exitCode,
    terminationMessage: mayContainLog && !podLogs ? undefined : terminated?.message?.trim(),
  }
}

/**
 * Fetches the last log lines of the finding's container and of its previous instance, redacted.
 * Empty and duplicate logs are omitted.
 */
export async function fetchLogs(
  api: Api,
  finding: ContainerRef,
  redactor: Redactor,
): Promise<Evidence['logs']> {
  const status = containerStatusOf(finding.subject, finding.container)
  const { state, lastState, name: container = '' } = status ?? {}
  const { name: pod, namespace = '' } = finding.subject.metadata
  // A container that is waiting to restart has no current instance. Its latest log is `previous`.
  const instances = [
    ...((state?.running ?? state?.terminated) ? [{ previous: false }] : []),
    ...(lastState?.terminated ? [{ previous: true }] : []),
  ]
  const limits = { tailLines: MAX_LOG_LINES, limitBytes: MAX_FETCHED_LOG_BYTES }
  const logs = await Promise.all(
    instances.map(async ({ previous }) => {
      const query = { container, previous, ...limits }
      const text = await api.getPodLog(namespace, pod, query).catch((error: unknown) => {
        // The container instance or the pod has been removed since its status was read.
        if (hasCode(error, 400, 404)) return ''
        throw error
      })
      return { pod, container, previous, text: redactAndTruncate(text, redactor) }
    }),
  )
  return logs.filter(({ text }, index) => text && (index === 0 || text !== logs[0]?.text))
}

/**
 * The redactor cannot recognize a secret that has been cut in half. The log is therefore redacted
 * before it is truncated, and a last line that the server cut short is dropped.
 */
function redactAndTruncate(log: string, redactor: Redactor): string {
  if (log.startsWith(LOG_UNAVAILABLE_PREFIX)) return ''
  const wasCutByServer = Buffer.byteLength(log) >= MAX_FETCHED_LOG_BYTES
  const completeLines = wasCutByServer ? log.slice(0, log.lastIndexOf('\n') + 1) : log
  return redactor.redactOutput(completeLines).trimEnd().slice(-MAX_LOG_CHARACTERS)
}
