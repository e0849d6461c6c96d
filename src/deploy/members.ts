import { randomInt } from 'node:crypto'
import { toObjectRef } from '../cluster/api.js'
import { ignoring } from '../cluster/api-error.js'
import { resourcesDefinedBy } from '../cluster/discovery.js'
import { NAMESPACES, type ApiResource } from '../cluster/resource.js'
import { manifestOf } from '../manifests/directives.js'
import { refuseDuplicates } from '../manifests/duplicates.js'
import { digMap, type FieldPath } from '../model/json.js'
import { CRD, isCustomResource } from '../model/kinds.js'
import type { Manifest } from '../model/manifest.js'
import { groupKindOf, type KubeObject, objectRefOf } from '../model/object.js'
import { type Note, type Problem, ProblemError } from '../model/problem.js'
import { registerSecret } from '../redact/register-secret.js'
import type { Subject } from '../watch/applied-object.js'
import type { Session } from './session.js'

/** An object of the deploy, with its name and namespace settled and its kind known to the server. */
export interface ResolvedObject extends Subject {
  /** It is there for `create-namespace`, and no part of the release. */
  implied?: boolean
}

export function about(
  { ref: address, manifest }: ResolvedObject,
  path?: FieldPath,
): Pick<Note, 'object' | 'position'> {
  return { object: toObjectRef(address), position: manifest.locate(path) }
}

export function isKind({ manifest }: ResolvedObject, ...groupKinds: string[]): boolean {
  return groupKinds.includes(groupKindOf(manifest.object))
}

export async function resolveMembers(
  session: Session,
  manifests: readonly Manifest[],
): Promise<ResolvedObject[]> {
  const { reporter } = session
  const prepared = manifests.map((manifest) => ({
    ...manifest,
    object: withPlainData(manifest.object),
  }))
  for (const { object } of prepared) registerSecret(reporter.redactor, object)

  const defined = prepared
    .filter(({ object }) => groupKindOf(object) === CRD)
    .flatMap(({ object }) => resourcesDefinedBy(object))
  const [namespace, ...resolved] = await Promise.all([
    missingNamespace(session, manifests),
    ...prepared.map((manifest) => resolve(session, manifest, defined)),
  ])
  const problems = resolved.filter((each) => 'reason' in each)
  if (problems.length > 0) throw new ProblemError(problems)

  const members = [...namespace, ...resolved.filter((each) => 'address' in each)]
  refuseDuplicates(
    members.map(({ manifest }) => manifest),
    session.host.cwd,
  )
  for (const member of members) {
    reporter.debug(
      { ...about(member), message: 'not reached' },
      { type: 'state', state: 'Skipped' },
    )
  }
  return members
}

async function resolve(
  session: Session,
  manifest: Manifest,
  defined: readonly ApiResource[],
): Promise<ResolvedObject | Problem> {
  const { apiVersion, kind, metadata } = manifest.object
  const resource =
    defined.find((each) => each.apiVersion === apiVersion && each.kind === kind) ??
    (await session.discovery.find(apiVersion, kind))
  if (!resource) return unknownKind(session, manifest)

  const { namespace: named, ...rest } = metadata
  const namespace = resource.namespaced ? (named?.length ? named : session.namespace) : ''
  const name = metadata.name || generatedName(metadata.generateName ?? '')
  const object = {
    ...manifest.object,
    metadata: { ...rest, name, ...(namespace && { namespace }) },
  }
  return { manifest: { ...manifest, object }, ref: { resource, namespace, name } }
}

/** Named here rather than by the server, so that a retry cannot create it twice. */
function generatedName(prefix: string): string {
  const alphabet = 'bcdfghjklmnpqrstvwxz2456789'
  const suffix = Array.from({ length: 5 }, () => alphabet.charAt(randomInt(alphabet.length)))
  return prefix.slice(0, 58) + suffix.join('')
}

/** The server tracks no owner for a key that came as `stringData`, so it could never be removed. */
function withPlainData(object: KubeObject): KubeObject {
  if (groupKindOf(object) !== 'Secret' || !object.stringData) return object
  const { stringData, ...secret } = object
  const encoded = Object.entries(digMap(object, 'stringData')).map(
    ([key, value]): [string, string] => [key, Buffer.from(String(value)).toString('base64')],
  )
  return { ...secret, data: { ...digMap(object, 'data'), ...Object.fromEntries(encoded) } }
}

async function unknownKind({ discovery }: Session, manifest: Manifest): Promise<Problem> {
  const { apiVersion, kind } = manifest.object
  const other = await discovery.findInAnyVersion(apiVersion, kind)
  const advice = isCustomResource(manifest.object)
    ? 'check the spelling, and install its CRD first or add the CRD to the manifests.'
    : 'check the spelling of apiVersion and kind: `kubectl api-resources` lists them.'
  return {
    reason: 'InvalidManifest',
    object: objectRefOf(manifest.object),
    position: manifest.locate([other ? 'apiVersion' : 'kind']),
    message: `the cluster serves no kind ${kind} in ${apiVersion}`,
    next: other ? `move it to ${other.apiVersion}, which the cluster serves.` : advice,
  }
}

async function missingNamespace(
  session: Session,
  manifests: readonly Manifest[],
): Promise<ResolvedObject[]> {
  const { settings, namespace: name, api } = session
  const listed = manifests.some(
    ({ object }) => groupKindOf(object) === 'Namespace' && object.metadata.name === name,
  )
  const creates = settings.mode !== 'watch' && settings.mode !== 'restart'
  if (!settings.createNamespace || !creates || listed) return []

  const address = { resource: NAMESPACES, namespace: '', name }
  // One who may not even see namespaces could not create one, and will be told if it is missing.
  const missing = await api
    .get(address)
    .then((found) => !found || found.metadata.deletionTimestamp !== undefined, ignoring(403))
  const object = { apiVersion: 'v1', kind: 'Namespace', metadata: { name } }
  return missing ? [{ manifest: manifestOf(object), ref: address, implied: true }] : []
}
