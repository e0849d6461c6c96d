// Reads the annotations that protect an object. Nothing validates them on a live object, so one with
// a wrong value or a misspelled name protects too: whoever wrote it probably meant it to.
import { distance } from 'fastest-levenshtein'
import type { KubeObject } from '../model/object.js'
import { suggest } from '../model/suggest.js'

type ProtectiveDirective = 'prune' | 'rollback'
/** One object as the manifests, a stored revision or the cluster have it. */
type Versions = (KubeObject | undefined)[]

const PREFIX = 'kube-rollout'
const MAX_PREFIX_TYPOS = 3
const HELM_POLICY = 'helm.sh/resource-policy'

/** Describes the annotation with which any version of an object opts out of pruning or rollbacks. */
export function findOptOut(
  directive: ProtectiveDirective,
  ...versions: Versions
): string | undefined {
  const expectedKey = `${PREFIX}/${directive}`
  for (const [key, value] of annotationsOf(versions)) {
    if (key === expectedKey) {
      if (value === 'false') return `it is marked \`${key}: "false"\``
      if (value !== 'true') return `its \`${key}\` annotation is neither "true" nor "false"`
    } else if (isMisspelling(key, directive)) {
      return `its \`${key}\` annotation looks like a misspelled \`${expectedKey}\``
    }
  }
  return undefined
}

export function hasPruneOptIn(object: KubeObject): boolean {
  return annotationsOf([object]).some(
    ([key, value]) => key === `${PREFIX}/prune` && value === 'true',
  )
}

/** Helm defines only `keep`. Charts write an empty value or `delete` to mean the opposite. */
export function findHelmKeepPolicy(...versions: Versions): string | undefined {
  const policy = annotationsOf(versions).find(
    ([key, value]) => key === HELM_POLICY && value !== '' && value !== 'delete',
  )
  if (!policy) return undefined
  return policy[1] === 'keep'
    ? `it is marked \`${HELM_POLICY}: keep\``
    : `its \`${HELM_POLICY}\` annotation looks like a misspelled \`keep\``
}

/** The values are trimmed and in lower case. */
function annotationsOf(versions: Versions): [key: string, value: string][] {
  return versions
    .flatMap((version) => Object.entries(version?.metadata.annotations ?? {}))
    .map(([key, value]) => [key, value.trim().toLowerCase()])
}

function isMisspelling(key: string, directive: ProtectiveDirective): boolean {
  // Without a slash, the prefix ends at the last separator, as in `kube-rollout.prune`.
  const [, prefix = '', name = ''] = /^(.*)\/(.*)$/.exec(key) ?? /^(.*)[-._](.*)$/.exec(key) ?? []
  return (
    distance(prefix.toLowerCase(), PREFIX) <= MAX_PREFIX_TYPOS &&
    (name.toLowerCase().includes(directive) || suggest(name, [directive]) !== undefined)
  )
}
