import type { ApiError } from '../../cluster/api-error.js'
import { qualifiedName } from '../../cluster/resource.js'
import { digList, digString } from '../../model/json.js'
import { CRD } from '../../model/kinds.js'
import { isKind, type ResolvedObject } from '../members.js'
import { serversOf } from '../order.js'

const NAMED_IN_ADMISSION = [
  'ServiceAccount',
  'Role',
  'ClusterRole',
  'PriorityClass',
  'RuntimeClass',
]
const RULES_OF_A_NAMESPACE: [string, RegExp][] = [
  ['ResourceQuota', /quota/],
  ['LimitRange', /usage per|ratio per/],
]

/** The members whose apply may cure this refusal of a dry run: a dry run sees none of its siblings. */
export type Prerequisites = (error: ApiError, member: ResolvedObject) => ResolvedObject[]

export function prerequisitesAmong(members: readonly ResolvedObject[]): Prerequisites {
  // In a new namespace every member is refused, so each must not look through all the others.
  const candidates = members.filter(mayCure)
  return (error, member) =>
    candidates
      .filter(({ ref: address }) => address !== member.ref)
      .flatMap((other) =>
        cures(other, error, member) ? [other, ...serversOf(other, members)] : [],
      )
}

function mayCure(member: ResolvedObject): boolean {
  const { kind } = member.ref.resource
  return (
    isKind(member, 'Namespace', CRD) ||
    NAMED_IN_ADMISSION.includes(kind) ||
    RULES_OF_A_NAMESPACE.some(([ruler]) => ruler === kind) ||
    webhooksOf(member).length > 0
  )
}

function cures(other: ResolvedObject, error: ApiError, member: ResolvedObject): boolean {
  const { code, message, reason } = error
  const { resource, namespace } = member.ref
  const { name } = other.ref
  const { kind } = other.ref.resource
  if (isKind(other, 'Namespace')) {
    const absent = code === 404 || reason === 'Forbidden' || message.includes('PodSecurity')
    return name === namespace && absent
  }
  if (isKind(other, CRD)) return name === qualifiedName(resource) && reason === 'InvalidManifest'
  if (webhooksOf(other).some((each) => message.includes(`failed calling webhook "${each}"`))) {
    return true
  }
  const local = other.ref.namespace === '' || other.ref.namespace === namespace
  const missed =
    NAMED_IN_ADMISSION.includes(kind) &&
    /not found|was found/.test(message) &&
    message.includes(name)
  const ruled =
    code === 403 &&
    RULES_OF_A_NAMESPACE.some(([ruler, words]) => ruler === kind && words.test(message))
  return local && (missed || ruled)
}

function webhooksOf({ manifest }: ResolvedObject): string[] {
  return digList(manifest.object, 'webhooks').flatMap((each) => digString(each, 'name') ?? [])
}
