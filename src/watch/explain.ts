import { toObjectRef } from '../cluster/api.js'
import type { Finding } from '../health/core/health.js'
import type { LiveObject } from '../model/object.js'
import type { Note, Problem } from '../model/problem.js'
import { pluralize } from '../model/text.js'
import { blame } from './blame.js'
import type { AppliedObject } from './applied-object.js'
import type { Verdict } from './verdict.js'

const MOST_SHOWN = 3

/** Findings that say the same, and so are told once. */
export interface Merged {
  finding: Finding
  subjects: number
}

/** Keeps the order, so the worst of each group speaks for it. */
export function merge(findings: readonly Finding[]): Merged[] {
  const groups = new Map<string, { finding: Finding; subjects: Set<LiveObject> }>()
  for (const finding of findings) {
    const key = `${finding.message} ${finding.reason === 'ImagePullFailed' ? (finding.container ?? '') : ''}`
    const group = groups.get(key) ?? { finding, subjects: new Set() }
    group.subjects.add(finding.subject)
    groups.set(key, group)
  }
  return [...groups.values()].map(({ finding, subjects }) => ({ finding, subjects: subjects.size }))
}

export function noteOf(applied: AppliedObject, merged: Merged, verdict: Verdict): Note {
  const { finding } = merged
  const { subject, via = [], container } = finding
  const owners = [
    applied.live,
    ...via,
    ...(subject.metadata.uid === applied.live.metadata.uid ? [] : [subject]),
  ]
  const chain = [
    ...owners.map(({ kind, metadata }) => `${kind}/${metadata.name}`),
    ...(container ? [`container ${container}`] : []),
  ]
  return {
    object: toObjectRef(applied.ref),
    position: applied.manifest.locate(blame(applied.manifest.object, finding)),
    message: finding.message,
    detail: particulars(applied, merged, verdict),
    chain: chain.length > 1 ? chain : undefined,
    next: finding.next,
  }
}

/** The whole story of a verdict that is an error: its cause first, and a few of the other findings. */
export function explain(applied: AppliedObject, verdict: Verdict, problem: Problem): Problem {
  const [cause, ...others] = merge(verdict.findings)
  const note = cause && noteOf(applied, cause, verdict)
  const timedOut = verdict.state === 'TimedOut'
  const also = others.filter(({ finding }) => finding.severity !== 'waiting')
  const lines = [
    problem.detail,
    note?.detail,
    ...also.slice(0, MOST_SHOWN).map((other) => {
      const detail = particulars(applied, other, verdict)
      return `Also: ${other.finding.message}${detail ? `: ${detail}` : ''}`
    }),
    also.length > MOST_SHOWN && `And ${pluralize(also.length - MOST_SHOWN, 'other finding')}.`,
    timedOut && verdict.message !== note?.detail && `It stands at: ${verdict.message}`,
  ]
  return {
    object: toObjectRef(applied.ref),
    position: applied.manifest.locate(),
    ...note,
    ...problem,
    message: timedOut && note ? `${problem.message}: ${note.message}` : problem.message,
    detail: lines.filter(Boolean).join('\n') || undefined,
  }
}

function particulars(
  { live }: AppliedObject,
  { finding, subjects }: Merged,
  { pods }: Verdict,
): string | undefined {
  const { subject, siblingCount: among, detail = '' } = finding
  if (among) return `${subjects} of ${pluralize(among, subject.kind)}${detail && `: ${detail}`}`
  const replicated = live.kind !== 'Pod' && live.kind !== 'Job'
  if (!replicated || !pods.includes(subject)) return detail || undefined
  const share = `${subjects} of ${pluralize(pods.length, 'new pod')}`
  const [first, ...rest] = detail.split('\n')
  return [first ? `${first} (${share})` : share, ...rest].join('\n')
}
