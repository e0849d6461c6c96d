// Reads and retires the record of a Helm release. Helm 3 and 4 store each revision in a Secret, and
// find those Secrets by their labels.
import { gunzipSync } from 'node:zlib'
import type { Api } from '../cluster/api.js'
import { SECRETS } from '../cluster/resource.js'
import { type Document, parseFile } from '../manifests/parse/documents.js'
import { InputBudget } from '../manifests/parse/limits.js'
import { flattenList } from '../manifests/parse/lists.js'
import { fillEmptyStrings } from '../manifests/validation/string-maps.js'
import { dig, digList, digString, isMap, parseJson } from '../model/json.js'
import type { KubeObject, LiveObject } from '../model/object.js'
import { ProblemError } from '../model/problem.js'
import { secretValue } from './store.js'

const SECRET_TYPE = 'helm.sh/release.v1'
const RETIRED_OWNER = 'helm-retired'
// Far above what a Secret of 1 MiB holds in practice.
const MAX_DECODED_BYTES = 256 * 2 ** 20

export interface HelmRevision {
  number: number
  /** Such as `deployed`, `failed` or `pending-upgrade`. */
  status: string
  secret: LiveObject
}

/** A Helm release that has not been uninstalled or retired. */
export interface HelmHistory {
  namespace: string
  name: string
  /** Oldest first. */
  revisions: HelmRevision[]
  latest: HelmRevision
  /** The last one that succeeded. Missing if the install failed, and no upgrade has succeeded since. */
  deployed?: HelmRevision
}

export interface HelmRevisionContent {
  objects: KubeObject[]
  hooks: KubeObject[]
}

/** Returns undefined if Helm has no live release of that name. */
export async function readHelmHistory(
  api: Api,
  namespace: string,
  name: string,
): Promise<HelmHistory | undefined> {
  const query = { resource: SECRETS, namespace, labelSelector: `owner=helm,name=${name}` }
  const { items } = await api.list(query, ({ type }) => type === SECRET_TYPE)
  return toHelmHistory(namespace, name, items)
}

export function toHelmHistory(
  namespace: string,
  name: string,
  secrets: readonly LiveObject[],
): HelmHistory | undefined {
  const revisions = secrets
    .map((secret) => {
      const { version, status = 'unknown' } = secret.metadata.labels ?? {}
      return { number: Number(version), status, secret }
    })
    .sort((a, b) => a.number - b.number)
  const latest = revisions.at(-1)
  if (!latest || latest.status === 'uninstalled') return undefined
  // Revisions before an `uninstall --keep-history` describe an earlier installation.
  const current = revisions.slice(
    revisions.findLastIndex(({ status }) => status === 'uninstalled') + 1,
  )
  const deployed =
    current.findLast(({ status }) => status === 'deployed') ??
    // A failed `helm rollback` marks the revision that was deployed as superseded.
    current.findLast(({ status }) => status === 'superseded')
  return { namespace, name, revisions, latest, deployed }
}

/** Whether Helm is working on the release, or was killed while it did. */
export function isInProgress({ status }: HelmRevision): boolean {
  return status.startsWith('pending') || status === 'uninstalling'
}

/** Returns the revision's objects as its chart rendered them. */
export function decodeHelmRevision({ number, secret }: HelmRevision): HelmRevisionContent {
  const { name, namespace = '' } = secret.metadata
  // The error has no detail, because a parser's message may quote a Secret's value.
  const unreadable = (): ProblemError =>
    new ProblemError({
      reason: 'InvalidInput',
      message: `revision ${number} of the Helm release cannot be read from Secret ${namespace}/${name}`,
      next: 'run `helm upgrade` once more, so that Helm stores a new revision.',
    })
  const objectsIn = (yaml: string): KubeObject[] => {
    const { documents, problems } = parseFile(Buffer.from(yaml), name, new InputBudget())
    if (problems.length > 0) throw unreadable()
    return documents.flatMap(flattenList).flatMap(objectIn)
  }

  const release = parseJson(decompress(secretValue(secret, 'release')))
  if (!isMap(release)) throw unreadable()
  return {
    objects: objectsIn(digString(release, 'manifest') ?? ''),
    hooks: digList(release, 'hooks').flatMap((hook) =>
      objectsIn(digString(hook, 'manifest') ?? ''),
    ),
  }
}

/**
 * Hides the release from Helm by changing one label. The oldest revision goes first, so that an
 * interrupted run leaves Helm with a shorter history, and never with an outdated latest revision.
 */
export async function retireHelmHistory(api: Api, history: HelmHistory): Promise<void> {
  for (const { secret } of history.revisions) {
    const ref = { resource: SECRETS, namespace: history.namespace, name: secret.metadata.name }
    await api.patch(ref, {
      metadata: { uid: secret.metadata.uid, labels: { owner: RETIRED_OWNER } },
    })
  }
}

/** The command that undoes `retireHelmHistory`. */
export function restoreHelmCommand({ namespace, name }: HelmHistory): string {
  return `kubectl label secret -n ${namespace} -l owner=${RETIRED_OWNER},name=${name} owner=helm --overwrite`
}

/** Helm encodes the gzipped JSON in base64 itself, before the Secret does so again. */
function decompress(value: Buffer): string | undefined {
  try {
    const bytes = Buffer.from(value.toString(), 'base64')
    return gunzipSync(bytes, { maxOutputLength: MAX_DECODED_BYTES }).toString()
  } catch {
    return undefined
  }
}

function objectIn({ value }: Document): KubeObject[] {
  const isObject =
    digString(value, 'apiVersion') && digString(value, 'kind') && isMap(dig(value, 'metadata'))
  if (!isObject) return []
  const object = value as KubeObject
  fillEmptyStrings(object)
  return [object]
}
