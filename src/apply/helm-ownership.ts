// Moves the ownership of an object's fields between Helm and kube-rollout. It changes no value.
import { FIELD_MANAGER } from '../cluster/api.js'
import { CHANGE_CAUSE, STAMP_PREFIX } from '../model/annotations.js'
import { hookOf } from '../model/hook.js'
import type { KubeObject } from '../model/object.js'
import { type FieldKeys, keysOfAnnotation, keysOfPath, valueAt } from '../ownership/field-keys.js'
import {
  createApplyEntry,
  fieldsOf,
  fieldsOfAll,
  managedFieldsOf,
  withManagedFields,
} from '../ownership/field-managers.js'
import { hasField, leavesOf, onlyField, union, withoutField } from '../ownership/field-set.js'
import { isHelm } from '../ownership/roles.js'
import type { Settings } from '../settings/settings.js'
import { releaseIdOf, stampedReleasesOf } from './stamps.js'

const NAME_ANNOTATION = 'meta.helm.sh/release-name'
const NAMESPACE_ANNOTATION = 'meta.helm.sh/release-namespace'
const MANAGED_BY_LABEL = 'app.kubernetes.io/managed-by'

const METADATA_FIELDS: FieldKeys[] = [
  // Helm adds these three to every object, and refuses to adopt an existing one that lacks them.
  keysOfAnnotation(NAME_ANNOTATION),
  keysOfAnnotation(NAMESPACE_ANNOTATION),
  keysOfPath(['metadata', 'labels', MANAGED_BY_LABEL]),
  // Helm gets this one from a takeover that fails, and an adoption would leave it there.
  keysOfAnnotation(CHANGE_CAUSE),
]

/** Owns those fields after a takeover. No deploy removes them, so that Helm can adopt the object again. */
const METADATA_MANAGER = `${FIELD_MANAGER}-take-over`

/** The Helm release that the object belongs to, in the form of `releaseIdOf`. Hooks and CRDs name none. */
export function helmReleaseOf({ metadata: { annotations = {} } }: KubeObject): string | undefined {
  const name = annotations[NAME_ANNOTATION]
  return name && releaseIdOf(annotations[NAMESPACE_ANNOTATION] ?? '', name)
}

export function hasHelmFields(live: KubeObject): boolean {
  return managedFieldsOf(live).some(({ manager }) => isHelm(manager))
}

/** Whether Helm's fields move to us. Those of another Helm release's object do not. */
export function takesOverFromHelm(
  live: KubeObject,
  desired: KubeObject,
  { takeOver }: Pick<Settings, 'takeOver'>,
): boolean {
  const owner = helmReleaseOf(live)
  // A hook needs no permission, because Helm itself replaces it whenever it runs.
  const isAllowed = takeOver === 'helm' || hookOf(desired) !== undefined
  return isAllowed && (!owner || stampedReleasesOf(desired).includes(owner))
}

/** Moves Helm's metadata to a manager of its own. Returns `live` itself if there is none to move. */
export function withHelmMetadataSetAside(live: KubeObject, desired: KubeObject): KubeObject {
  const entries = managedFieldsOf(live)
  const helmEntries = entries.filter(({ manager }) => isHelm(manager))
  const helmFields = fieldsOfAll(helmEntries)
  const moved = METADATA_FIELDS.filter(
    (keys) => hasField(helmFields, keys) && valueAt(desired, keys) === undefined,
  )
  if (moved.length === 0) return live

  const earlier = entries.filter(({ manager }) => manager === METADATA_MANAGER)
  const fields = union(...earlier.map(fieldsOf), ...moved.map((keys) => onlyField({}, keys)))
  const others = entries
    .filter((entry) => !earlier.includes(entry))
    .map((entry) =>
      helmEntries.includes(entry)
        ? { ...entry, fieldsV1: moved.reduce(withoutField, fieldsOf(entry)) }
        : entry,
    )
  return withManagedFields(live, [
    ...others,
    createApplyEntry(METADATA_MANAGER, live.apiVersion, fields),
  ])
}

/**
 * Returns the metadata to patch in, so that Helm can upgrade an object that kube-rollout has written.
 * Helm 4 applies on the server, and fails if it would change a field that we own.
 */
export function metadataForHelm(
  live: KubeObject,
  release: { namespace: string; name: string },
): Partial<KubeObject['metadata']> | undefined {
  const entries = managedFieldsOf(live).filter(({ subresource }) => !subresource)
  const ours = entries.filter(({ manager }) => manager === FIELD_MANAGER)
  if (!ours[0]) return undefined
  const merged = [
    ...ours,
    ...entries.filter(({ manager, operation }) => manager === 'helm' && operation === 'Apply'),
  ]
  const { apiVersion } = ours[0]
  const fields = fieldsOfAll(merged)
  // Stamps stay ours, or a later deploy could not remove one.
  const stamps = leavesOf(fields).filter((keys) => keys[2]?.startsWith(`f:${STAMP_PREFIX}`))
  return {
    labels: { [MANAGED_BY_LABEL]: 'Helm' },
    annotations: { [NAME_ANNOTATION]: release.name, [NAMESPACE_ANNOTATION]: release.namespace },
    managedFields: [
      createApplyEntry('helm', apiVersion, stamps.reduce(withoutField, fields)),
      createApplyEntry(
        FIELD_MANAGER,
        apiVersion,
        union(...stamps.map((keys) => onlyField({}, keys))),
      ),
      ...managedFieldsOf(live).filter((entry) => !merged.includes(entry)),
    ],
  }
}
