import type { Pod } from '../../model/kinds.js'
import type { LiveObject } from '../../model/object.js'
import type { Finding, HealthContext } from '../core/health.js'
import { latest, eventTime } from '../core/status.js'

/** What it means that the API server refused a controller's new pod with these words. */
export function refusal(owner: LiveObject, words: string): Finding {
  // Each try names another pod.
  const detail = words.replace(/^.*?pods "[^"]*" is /, '')
  if (/exceeded quota|status unknown for quota/.test(words)) {
    return {
      severity: 'transient',
      message: 'pods are over quota',
      detail,
      next: "raise the namespace's quota, or lower the replicas, the surge or the requests.",
      subject: owner,
      fields: [['containers', 0, 'resources']],
    }
  }
  if (!/forbidden|denied|is invalid/i.test(words) || words.includes('failed calling webhook')) {
    return {
      severity: 'transient',
      message: 'pods cannot be created for now',
      detail,
      subject: owner,
    }
  }
  const account = /error looking up service account [^/\s]+\/([^\s:]+)/.exec(words)?.[1]
  const named = /\b(hostPID|hostIPC|hostNetwork)\b/.exec(words)?.[1]
  return {
    severity: 'recoverable',
    reason: 'PodCreationFailed',
    message: 'pods are refused by the cluster',
    detail,
    next: account
      ? 'create the ServiceAccount, or correct its name.'
      : 'change the pod template to meet the rule that refused it.',
    subject: owner,
    missing: account ? { kind: 'ServiceAccount', name: account } : undefined,
    fields: [
      ...(account ? [['serviceAccountName']] : []),
      ...(named ? [[named]] : []),
      ...(words.includes('PriorityClass') ? [['priorityClassName']] : []),
      ...(words.includes('PodSecurity') ? [['containers', 0, 'securityContext']] : []),
      ...(/quota|usage per/.test(words) ? [['containers', 0, 'resources']] : []),
      [],
    ],
  }
}

/** For the controllers that report a refusal only as an event, which outlives its cause. */
export function refusalsInEvents(
  owner: LiveObject,
  pods: readonly Pod[],
  around: HealthContext,
): Finding[] {
  const event = latest(around.eventsOf(owner), ({ reason }) => reason === 'FailedCreate')
  if (!event || !around.isAfterChange(eventTime(event))) return []
  // Timestamps are in whole seconds. A refusal that lasts is repeated, with a later one.
  const overcome = pods.some(
    ({ metadata }) => (metadata.creationTimestamp ?? '') >= eventTime(event),
  )
  return overcome ? [] : [refusal(owner, event.message ?? '')]
}
