import { ApiError, type StatusCause } from '../../cluster/api-error.js'
import { apiProblem, problemsOf } from '../../cluster/problems.js'
import { formatFieldPath, parseFieldPath } from '../../manifests/field-path.js'
import { dig, digMap, type FieldPath, isMap } from '../../model/json.js'
import type { Problem } from '../../model/problem.js'
import { formatList } from '../../model/text.js'
import { holdsData } from '../apply/recreate.js'
import { about, isKind, type ResolvedObject } from '../members.js'
import type { Session } from '../session.js'
import type { Found } from './change.js'

type Rejected = ResolvedObject & Pick<Found, 'before'>

const QUANTITY = /^[+-]?[\d.]+([numkMGTPE]|[KMGTPE]i|[eE][+-]?\d+)?$/

/** Why the server would not take a member, on the line that is to blame. */
export function rejection(
  error: unknown,
  member: Rejected,
  { namespace }: Pick<Session, 'namespace'>,
): Problem {
  if (!(error instanceof ApiError)) {
    const [problem] = problemsOf(error)
    return { ...about(member), reason: 'InternalError', message: 'it was not applied', ...problem }
  }
  const { reason, message } = error
  if (error.code === 404 && message.startsWith('namespaces "')) {
    const asked = member.ref.namespace === namespace
    return {
      ...about(member, ['metadata', 'namespace']),
      reason: asked ? 'InvalidInput' : 'InvalidManifest',
      message: `namespace ${member.ref.namespace} does not exist`,
      next: `create it, or add it to the manifests${asked ? ', or set create-namespace' : ''}.`,
    }
  }
  const causes =
    reason === 'ImmutableField' ? immutableCauses(error, member) : causesOf(error, member)
  const pathOf = ({ field }: StatusCause): FieldPath =>
    parseFieldPath(field, member.manifest.object)
  const lineOf = (cause: StatusCause): number => member.manifest.locate(pathOf(cause))?.line ?? 0
  const [first] = causes.sort((a, b) => lineOf(a) - lineOf(b))
  const place = about(member, first && pathOf(first))

  if (reason === 'ImmutableField') {
    // The server's own message dumps the whole field.
    const fields = formatList([...new Set(causes.map(({ field }) => field))])
    return {
      ...place,
      reason,
      message: `${fields || 'a field'} cannot be changed once it is set`,
      next: holdsData(member.before ?? member.manifest.object)
        ? 'change it back, or make a new object under another name and move the data.'
        : 'change it back, or annotate the object `kube-rollout/recreate: on-immutable` to have it deleted and made anew.',
    }
  }
  if (reason === 'AdmissionDenied') {
    return { ...place, ...apiProblem(error), message: 'a policy of the cluster refuses it' }
  }
  if (reason !== 'InvalidManifest' || !first) return { ...about(member), ...apiProblem(error) }
  const shown = isKind(member, 'Secret') ? causes.map(withoutValue) : causes
  const [headline = '', ...rest] = [...new Set(shown.map(describeCause))]
  return {
    ...place,
    reason,
    message: headline,
    detail: rest.join('\n') || undefined,
    next: headline.includes('unknown field')
      ? 'check its spelling and its indentation: `kubectl explain` lists the fields.'
      : 'correct that field.',
  }
}

/** What stands in the wrong place of a Secret is unknown to the redactor, and secret all the same. */
function withoutValue({ field, message }: StatusCause): StatusCause {
  const words = message
    .replace(/, got [^]*/, '')
    .replace(/ value: "(?:[^"\\]|\\.)*"/, ' value')
    .replace(/invalid character [^]*/, 'not JSON')
  return { field, message: words }
}

function describeCause({ field, message }: StatusCause): string {
  const name = field.replace(/^\./, '')
  return message === 'field not declared in schema'
    ? `unknown field ${name}`
    : `${name}: ${message}`
}

/** Some kinds blame their whole spec, and name only the fields that may change. */
function immutableCauses({ causes }: ApiError, { manifest, before }: Rejected): StatusCause[] {
  const named = causes.filter(({ field }) => field)
  const frozen = named.filter(({ message }) => /immutable|Forbidden|may not|cannot/.test(message))
  return (frozen.length > 0 ? frozen : named).flatMap((cause) => {
    // A pod's containers may change their images, and nothing else.
    const [rule = ''] = cause.message.replace(/`[^`]*`/g, '').split('\n')
    const mutable = rule.split(/\W+/)
    const changed = Object.entries(cause.field === 'spec' ? digMap(manifest.object, 'spec') : {})
      .filter(([key, value]) => !isPartOf(value, dig(before, 'spec', key)))
      .filter(([key]) => !mutable.includes(key))
    return changed.length > 0 ? changed.map(([key]) => ({ ...cause, field: `spec.${key}` })) : cause
  })
}

/** The live value has the server's defaults besides. */
function isPartOf(written: unknown, live: unknown): boolean {
  if (typeof written !== 'object' || written === null) return written === null || written === live
  if (Array.isArray(written) && Array.isArray(live) && written.length !== live.length) return false
  return Object.entries(written).every(([key, child]) => isPartOf(child, dig(live, key)))
}

/** Validation names its fields in the status. Decoding names them only in its message, if at all. */
function causesOf({ causes, message }: ApiError, { manifest }: ResolvedObject): StatusCause[] {
  if (causes.some(({ field }) => field)) return causes.filter(({ field }) => field)
  if (message.includes('quantities must match')) {
    return badQuantities(manifest.object, []).map((path) => ({
      field: formatFieldPath(path),
      message: 'not a quantity, such as 500m, 2 or 512Mi',
    }))
  }
  const unknown = [...message.matchAll(/unknown field "([^"]+)"/g)]
  if (unknown.length > 0) {
    return unknown.map(([, field = '']) => ({ field, message: 'field not declared in schema' }))
  }
  return [...message.matchAll(/(?:^ +|\): )(\.\S.*?): (.*)$/gm)].map(
    ([, field = '', words = '']) => {
      const repeated = /^duplicate entries for key (\[.*\])$/.exec(words)?.[1]
      return repeated
        ? { field: field + repeated, message: 'is there twice' }
        : { field, message: words.replace(/&(?:value\.\w+\{Value:|\{)(.*)\}$/, '$1') }
    },
  )
}

function badQuantities(value: unknown, path: FieldPath): FieldPath[] {
  if (Array.isArray(value)) {
    return value.flatMap((item, index) => badQuantities(item, [...path, index]))
  }
  if (isMap(value)) {
    return Object.entries(value).flatMap(([key, child]) => badQuantities(child, [...path, key]))
  }
  const holdsOne =
    /^(limits|requests|hard|capacity)$/.test(String(path.at(-2))) || path.at(-1) === 'sizeLimit'
  return holdsOne && !QUANTITY.test(String(value)) ? [path] : []
}
