// Stamps are the annotations that record where a change came from and which releases applied it.
import { FIELD_MANAGER } from '../cluster/api.js'
import { CHANGE_CAUSE, STAMP_PREFIX, withAnnotations } from '../model/annotations.js'
import { isWorkload } from '../model/kinds.js'
import type { KubeObject } from '../model/object.js'
import type { Provenance } from '../model/provenance.js'
import { ATOMIC_STAMP, atomicStampOf } from '../ownership/atomic-stamp.js'
import type { ControllerValue } from '../ownership/controller-values.js'
import { keysOfAnnotation } from '../ownership/field-keys.js'
import { managedFieldsOf, ourFields } from '../ownership/field-managers.js'
import { type FieldSet, hasField } from '../ownership/field-set.js'

const CHANGE_CAUSE_PREFIX = 'kube-rollout'
const CREATED_BY = `${STAMP_PREFIX}created-by`
const RELEASES = `${STAMP_PREFIX}releases`

/** Copies the live object's stamps, so that deploying the same manifest again changes nothing. */
export function withLiveStamps(object: KubeObject, live?: KubeObject): KubeObject {
  const isStamp = (key: string): boolean =>
    key.startsWith(STAMP_PREFIX) ||
    (key === CHANGE_CAUSE &&
      !object.metadata.annotations?.[key] &&
      ownsChangeCause(ourFields(live)))
  const stamps = Object.entries(live?.metadata.annotations ?? {}).filter(([key]) => isStamp(key))
  return withAnnotations(object, Object.fromEntries(stamps))
}

/** Stamps an object that this run changes. A change cause set by `manifest` or by another tool is kept. */
export function withProvenance(
  body: KubeObject,
  manifest: KubeObject,
  live: KubeObject | undefined,
  { repository, commit, runUrl }: Provenance,
): KubeObject {
  // `kubectl rollout undo` copies one of our earlier change causes and becomes its owner, so the
  // owner alone does not show that another tool wrote the text.
  const hasOtherToolsCause =
    !live?.metadata.annotations?.[CHANGE_CAUSE]?.startsWith(CHANGE_CAUSE_PREFIX) &&
    managedFieldsOf(live).some(
      ({ manager, fieldsV1 }) => manager !== FIELD_MANAGER && ownsChangeCause(fieldsV1),
    )
  const setsCause =
    isWorkload(manifest) && !manifest.metadata.annotations?.[CHANGE_CAUSE] && !hasOtherToolsCause
  const source = [repository, commit?.slice(0, 12)].filter(Boolean).join('@')
  return withAnnotations(body, {
    [`${STAMP_PREFIX}repository`]: repository,
    [`${STAMP_PREFIX}commit`]: commit,
    [`${STAMP_PREFIX}run-url`]: runUrl,
    ...(setsCause && {
      [CHANGE_CAUSE]: [CHANGE_CAUSE_PREFIX, source, runUrl].filter(Boolean).join(' '),
    }),
  })
}

/** Records the entries that writing `object` gives its atomic fields. `stored` has the server's defaults. */
export function withAtomicStamp(
  object: KubeObject,
  stored: KubeObject,
  writtenFields: FieldSet,
  controllerValues: readonly ControllerValue[] = [],
): KubeObject {
  const stamp = atomicStampOf(stored, writtenFields, controllerValues)
  return withAnnotations(object, { [ATOMIC_STAMP]: stamp })
}

/** Identifies a release in the releases stamp. */
export function releaseIdOf(namespace: string, name: string): string {
  return `${namespace}/${name}`
}

/** Returns every release that has applied the object. Their records say which still include it. */
export function stampedReleasesOf({ metadata }: KubeObject): string[] {
  return metadata.annotations?.[RELEASES]?.split(',') ?? []
}

export function withReleaseStamp(object: KubeObject, releaseId: string): KubeObject {
  const releases = new Set([...stampedReleasesOf(object), releaseId])
  return withAnnotations(object, { [RELEASES]: [...releases].join() })
}

/** Marks a Namespace that a release creates, which allows `mode: delete` to delete it. */
export function withCreatorStamp(namespace: KubeObject, releaseId: string): KubeObject {
  return withAnnotations(namespace, { [CREATED_BY]: releaseId })
}

export function creatorOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[CREATED_BY]
}

function ownsChangeCause(fields: FieldSet = {}): boolean {
  return hasField(fields, keysOfAnnotation(CHANGE_CAUSE))
}
