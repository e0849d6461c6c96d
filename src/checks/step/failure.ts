// Explains a check that failed or stayed unknown.
import type { Api } from '../../cluster/api.js'
import { containersOf } from '../../health/core/status.js'
import { formatDuration } from '../../model/duration.js'
import type { Evidence, Note, Problem } from '../../model/problem.js'
import { truncate } from '../../model/sanitize.js'
import { pluralize } from '../../model/text.js'
import type { Redactor } from '../../redact/redactor.js'
import type { ContainerRef } from '../../watch/evidence/container-output.js'
import type { PodLogCollector } from '../../watch/evidence/pod-log-collector.js'
import { type Check, positionOfKey } from '../core/check.js'
import type { Sample } from '../core/sample.js'
import type { Tally } from './tally.js'

// Much more is redacted than is shown, so that the first cut cannot leave half of a secret in view.
const MAX_REDACTED_LENGTH = 64 * 1024
const MAX_BODY_LENGTH = 1000

const FAILURE_ADVICE = 'fix the new version, or correct the check if it expects the wrong thing.'

export function describeFailure({ check, counts, latest }: Tally): Problem {
  const total = counts.pass + counts.fail + counts.unknown
  const tries = total > 1 && `${counts.fail} of ${pluralize(total, 'sample')} failed.`
  return {
    reason: 'CheckFailed',
    message: `check "${check.name}" failed`,
    position: positionOfKey(check),
    detail: joinLines(latest && describeSample(check, latest), latest?.detail, tries),
    next: latest?.next ?? FAILURE_ADVICE,
  }
}

export function describeInconclusive({ check, latest }: Tally, unknownForMs: number): Problem {
  return {
    reason: 'CheckInconclusive',
    message: `check "${check.name}" had no result for ${formatDuration(unknownForMs)}`,
    position: positionOfKey(check),
    detail: joinLines(latest?.summary, latest?.detail),
    next: latest?.next ?? 'fix the cause, then run the checks again with `mode: watch`.',
  }
}

/** For example, `expected a 2xx status, but got status 500 after 12ms from pod web-7f4d-x2k9`. */
export function describeSample(check: Check, { outcome, summary, pod }: Sample): string {
  const from = pod && check.kind === 'http' ? ` from pod ${pod.metadata.name}` : ''
  const expected = outcome === 'fail' ? `expected ${describeExpectation(check)}, but got ` : ''
  return expected + summary + from
}

function describeExpectation(check: Check): string {
  if (check.kind === 'run') return 'exit code 0'
  return check.expect ? `\`${check.expect.replace(/\s+/g, ' ')}\`` : 'a 2xx status'
}

/** Returns what came back, and the pod's log. Both can hold the values of the pod's Secrets. */
export async function collectEvidence(
  { api, logs, redactor }: { api: Api; logs: PodLogCollector; redactor: Redactor },
  sample: Sample,
): Promise<Pick<Note, 'evidence' | 'chain'>> {
  const ref = containerRefOf(sample)
  const chain = ref && [`Pod/${ref.subject.metadata.name}`, `container ${ref.container ?? ''}`]
  if (ref && !(await logs.registerSecrets(api, ref))) return { chain }
  const { logs: podLogs = [] } = ref ? await logs.collect(api, ref) : {}
  const output = sample.output && redactOutput(redactor, sample.output)
  return { chain, evidence: { events: [], logs: podLogs, output } }
}

/** The container that declares the port, or else the one whose log kubectl would show. */
export function containerRefOf({
  pod,
  port,
}: Pick<Sample, 'pod' | 'port'>): ContainerRef | undefined {
  if (!pod) return undefined
  const serving = containersOf(pod).find(({ ports }) =>
    ports?.some(({ containerPort }) => containerPort === port),
  )
  const preferred = pod.metadata.annotations?.['kubectl.kubernetes.io/default-container']
  return { subject: pod, container: serving?.name ?? preferred ?? pod.spec?.containers[0]?.name }
}

function redactOutput(
  redactor: Redactor,
  { kind, text }: NonNullable<Evidence['output']>,
): Evidence['output'] {
  if (kind === 'command') return { kind, text }
  const start = redactor.redactOutput(text.slice(0, MAX_REDACTED_LENGTH))
  return { kind, text: truncate(start, MAX_BODY_LENGTH) }
}

function joinLines(...lines: (string | false | undefined)[]): string {
  return lines.filter(Boolean).join('\n')
}
