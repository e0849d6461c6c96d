// Turns an object's findings into the text of its warnings and of its error.

import type { Finding } from '../../health/core/health.js'
import { type Note, OTHER_PROBLEM_PREFIX, type Problem } from '../../model/problem.js'
import { pluralize } from '../../model/text.js'
import { locationOf } from '../../plan/plan.js'
import type { AppliedObject } from '../core/applied-object.js'
import type { Evaluation } from '../core/evaluation.js'
import { isSameObject } from '../core/observation.js'
import { findResponsibleField } from './responsible-field.js'

const MAX_OTHER_FINDINGS = 3

/** Findings with the same message, such as one problem in several pods. They are reported once. */
export interface FindingGroup {
  /** The first finding of the group, which represents the others. */
  finding: Finding
  /** The number of different objects that have this finding. */
  affectedCount: number
}

/** Keeps the order, so if the findings are sorted worst first, the worst one represents each group. */
export function groupFindings(findings: readonly Finding[]): FindingGroup[] {
  const groups = new Map<string, { finding: Finding; uids: Set<string> }>()
  for (const finding of findings) {
    // The message of a failed pull does not name the container, and each has its own image.
    const container = finding.reason === 'ImagePullFailed' ? (finding.container ?? '') : ''
    const key = `${finding.message} ${container}`
    const group = groups.get(key) ?? { finding, uids: new Set() }
    group.uids.add(finding.subject.metadata.uid)
    groups.set(key, group)
  }
  return [...groups.values()].map(({ finding, uids }) => ({ finding, affectedCount: uids.size }))
}

/** Describes a group of findings, with the responsible manifest line and the chain of owners. */
export function explainFinding(
  applied: AppliedObject,
  group: FindingGroup,
  evaluation: Evaluation,
): Note {
  const { finding } = group
  const { subject, via = [], container } = finding
  const objects = [applied.live, ...via, ...(isSameObject(subject, applied.live) ? [] : [subject])]
  const chain = [
    ...objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`),
    ...(container ? [`container ${container}`] : []),
  ]
  return {
    ...locationOf(applied, findResponsibleField(applied.manifest.object, finding)),
    message: finding.message,
    detail: formatDetail(applied, group, evaluation),
    chain: chain.length > 1 ? chain : undefined,
    next: finding.next,
  }
}

/**
 * Builds the error for a rollout that ended with `problem`. It describes the main cause and a few
 * other findings and, for a timeout, how far the rollout got.
 */
export function explainFailure(
  applied: AppliedObject,
  evaluation: Evaluation,
  problem: Problem,
): Problem {
  const [mainGroup, ...otherGroups] = groupFindings(evaluation.findings)
  const cause = mainGroup && explainFinding(applied, mainGroup, evaluation)
  const otherProblems = formatOtherFindings(applied, otherGroups, evaluation)
  const lines = [problem.detail, cause?.detail, ...otherProblems].filter(Boolean)

  let { message } = problem
  if (evaluation.state === 'TimedOut') {
    if (cause) message += `: ${cause.message}`
    const status = evaluation.message
    // One-line summaries append the first line of the detail to the message as its explanation.
    // The status is not an explanation, so it must not be that line.
    if (lines.length === 0) message += ` (last status: ${status})`
    else if (status !== cause?.detail) lines.push(`Last status: ${status}`)
  }
  const detail = lines.join('\n') || undefined
  return { ...locationOf(applied), ...cause, ...problem, message, detail }
}

function formatOtherFindings(
  applied: AppliedObject,
  groups: readonly FindingGroup[],
  evaluation: Evaluation,
): string[] {
  const reportable = groups.filter(({ finding }) => finding.severity !== 'waiting')
  const lines = reportable.slice(0, MAX_OTHER_FINDINGS).map((group) => {
    const detail = formatDetail(applied, group, evaluation)
    return `${OTHER_PROBLEM_PREFIX}${group.finding.message}${detail ? `: ${detail}` : ''}`
  })
  const omitted = reportable.length - MAX_OTHER_FINDINGS
  return omitted > 0 ? [...lines, `And ${pluralize(omitted, 'other problem')}.`] : lines
}

/** Adds how many objects are affected to a finding's detail: `1 of 3 Machines`, `2 of 5 new pods`. */
function formatDetail(
  { live }: AppliedObject,
  { finding, affectedCount }: FindingGroup,
  { pods }: Evaluation,
): string | undefined {
  const { subject, siblingCount, detail = '' } = finding
  if (siblingCount) {
    return `${affectedCount} of ${pluralize(siblingCount, subject.kind)}${detail && `: ${detail}`}`
  }
  const hasReplicas = live.kind !== 'Pod' && live.kind !== 'Job'
  if (!hasReplicas || !pods.some((pod) => isSameObject(pod, subject))) return detail || undefined
  const affected = `${affectedCount} of ${pluralize(pods.length, 'new pod')}`
  const [firstLine, ...otherLines] = detail.split('\n')
  return [firstLine ? `${firstLine} (${affected})` : affected, ...otherLines].join('\n')
}
