import { isCustomResource } from '../model/kinds.js'
import type { LiveObject } from '../model/object.js'
import { assessBuiltIn } from './built-in.js'
import {
  addOwnerToChain,
  type Finding,
  findToleratedFaults,
  type HealthContext,
  isFault,
} from './core/health.js'
import { countReady, isConditionTrue } from './core/status.js'
import { assessCustomResource } from './custom/assess.js'

/** The objects that an operator has created for a custom resource, and their problems. */
export interface Descendants {
  objects: LiveObject[]
  findings: Finding[]
  /** How many of the objects were created after this deploy's change and are ready. */
  newReadyCount: number
}

/** Follows owner references from `root` down to the built-in workloads, and assesses each object. */
export function assessDescendants(root: LiveObject, context: HealthContext): Descendants {
  // The API server does not check owner references, so they can form a cycle.
  const visited = new Set([root.metadata.uid])
  const objects: LiveObject[] = []
  const isNew = ({ metadata }: LiveObject): boolean =>
    context.isAfterChange(metadata.creationTimestamp)
  let newReadyCount = 0

  function visitChildren(owner: LiveObject): Finding[] {
    return context.childrenOf(owner).flatMap((child) => {
      if (visited.has(child.metadata.uid) || child.metadata.deletionTimestamp) return []
      visited.add(child.metadata.uid)
      objects.push(child)
      return isCustomResource(child) ? visitCustomResource(child) : visitBuiltIn(child)
    })
  }

  function visitCustomResource(child: LiveObject): Finding[] {
    const { state, message, terminal } = assessCustomResource(child)
    if (state === 'Ready' && isNew(child)) newReadyCount++
    const deeperFindings = addOwnerToChain(child, visitChildren(child))
    if (state !== 'Failed' && state !== 'Progressing') return deeperFindings
    const failed = state === 'Failed'
    const ownFinding: Finding = {
      // Operators retry and replace their children, so only a terminal failure is permanent.
      severity: failed ? (terminal ? 'permanent' : 'transient') : 'waiting',
      reason: 'ResourceFailed',
      message: `${child.kind} ${failed ? 'failed' : 'is not ready'}`,
      detail: message,
      next: `read the status and events of the ${child.kind}, and its operator's log.`,
      subject: child,
    }
    // Deeper causes come first, because an owner usually only repeats that a child is unhealthy.
    return [...deeperFindings, ownFinding]
  }

  function visitBuiltIn(child: LiveObject): Finding[] {
    const health = assessBuiltIn(child, { ...context, before: undefined })
    const { pods = [], findings = [] } = health
    const tolerated = findToleratedFaults(health, findings)
    newReadyCount += countReady(pods.filter(isNew))
    objects.push(...pods.filter((pod) => pod !== child))
    const adjusted = findings.map((finding): Finding => {
      if (!isFault(finding)) return finding
      if (tolerated.has(finding)) {
        const severity = isConditionTrue(finding.subject, 'Ready') ? 'waiting' : 'transient'
        return { ...finding, severity, crash: undefined }
      }
      // The operator may run a failed Job or Pod again.
      const retriable = finding.reason === 'JobFailed' || finding.reason === 'ResourceFailed'
      return retriable ? { ...finding, severity: 'recoverable' } : finding
    })
    return addOwnerToChain(child, adjusted)
  }

  const findings = visitChildren(root).map((finding) => ({
    ...finding,
    siblingCount: objects.filter(({ kind }) => kind === finding.subject.kind).length,
  }))
  return { objects, findings, newReadyCount }
}
