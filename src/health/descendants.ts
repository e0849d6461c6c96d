import { isCustomResource } from '../model/kinds.js'
import type { LiveObject } from '../model/object.js'
import { builtInHealth } from './built-in.js'
import { assessCustomResource } from './custom/assess.js'
import {
  type Finding,
  isFault,
  type HealthContext,
  through,
  toleratedFaults,
} from './core/health.js'
import { countReady, isConditionTrue } from './core/status.js'

export interface Descendants {
  objects: LiveObject[]
  findings: Finding[]
  /** How many of them have been made since this deploy's change, and are ready. */
  ready: number
}

/** What an operator has made for `root`, down to the built-in workloads, and what ails it. */
export function descendantsOf(root: LiveObject, around: HealthContext): Descendants {
  // Owner references are free text to the server, so they can form a loop.
  const visited = new Set([root.metadata.uid])
  const objects: LiveObject[] = []
  const isNew = ({ metadata }: LiveObject): boolean =>
    around.isAfterChange(metadata.creationTimestamp)
  let ready = 0

  function visit(owner: LiveObject): Finding[] {
    return around.childrenOf(owner).flatMap((child) => {
      if (visited.has(child.metadata.uid) || child.metadata.deletionTimestamp) return []
      visited.add(child.metadata.uid)
      objects.push(child)
      return isCustomResource(child) ? customFindings(child) : workloadFindings(child)
    })
  }

  function customFindings(child: LiveObject): Finding[] {
    const { state, message, terminal } = assessCustomResource(child)
    if (state === 'Ready' && isNew(child)) ready++
    // Deeper causes come first: an owner's own words usually just repeat that a child is unwell.
    const below = through(child, visit(child))
    if (state !== 'Failed' && state !== 'Progressing') return below
    const failed = state === 'Failed'
    const own: Finding = {
      // Operators retry and replace their children, so a mere suggestion of failure is not enough.
      severity: failed ? (terminal ? 'permanent' : 'transient') : 'waiting',
      reason: 'ResourceFailed',
      message: `${child.kind} ${failed ? 'failed' : 'is not ready'}`,
      detail: message,
      next: `read the status and events of the ${child.kind}, and its operator's log.`,
      subject: child,
    }
    return [...below, own]
  }

  function workloadFindings(child: LiveObject): Finding[] {
    const health = builtInHealth(child, { ...around, before: undefined })
    const { pods = [], findings = [] } = health
    const excused = toleratedFaults(health, findings)
    ready += countReady(pods.filter(isNew))
    objects.push(...pods.filter((pod) => pod !== child))
    const weighed = findings.map((finding): Finding => {
      if (!isFault(finding)) return finding
      if (excused.has(finding)) {
        const severity = isConditionTrue(finding.subject, 'Ready') ? 'waiting' : 'transient'
        return { ...finding, severity, crash: undefined }
      }
      // The operator may run it again.
      const retriable = finding.reason === 'JobFailed' || finding.reason === 'ResourceFailed'
      return retriable ? { ...finding, severity: 'recoverable' } : finding
    })
    return through(child, weighed)
  }

  const findings = visit(root).map((finding) => ({
    ...finding,
    siblingCount: objects.filter(({ kind }) => kind === finding.subject.kind).length,
  }))
  return { objects, findings, ready }
}
