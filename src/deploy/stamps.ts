import { FIELD_MANAGER } from '../cluster/api.js'
import { managedFieldsOf, ourFields } from '../ownership/managers.js'
import { STAMP_PREFIX } from '../model/annotations.js'
import { dig } from '../model/json.js'
import { isWorkload } from '../model/kinds.js'
import type { KubeObject } from '../model/object.js'
import type { Provenance } from '../model/provenance.js'

const CHANGE_CAUSE = 'kubernetes.io/change-cause'
const SIGNATURE = 'kube-rollout'
const PROVENANCE = {
  repository: `${STAMP_PREFIX}repository`,
  commit: `${STAMP_PREFIX}commit`,
  runUrl: `${STAMP_PREFIX}run-url`,
}

export function annotated<T extends Pick<KubeObject, 'metadata'>>(
  object: T,
  added: Record<string, string | undefined>,
): T {
  const entries = Object.entries({ ...object.metadata.annotations, ...added })
  const kept = entries.filter((entry): entry is [string, string] => entry[1] !== undefined)
  const { annotations, ...metadata } = object.metadata
  return {
    ...object,
    metadata: kept.length > 0 ? { ...metadata, annotations: Object.fromEntries(kept) } : metadata,
  }
}

/** With the stamps that the live object has, so that a deploy of the same manifest changes nothing. */
export function withLiveStamps(object: KubeObject, live?: KubeObject): KubeObject {
  const ours = (key: string): boolean =>
    key.startsWith(STAMP_PREFIX) ||
    (key === CHANGE_CAUSE && !object.metadata.annotations?.[key] && hasChangeCause(ourFields(live)))
  const stamps = Object.entries(live?.metadata.annotations ?? {}).filter(([key]) => ours(key))
  return annotated(object, Object.fromEntries(stamps))
}

/** For an object that this run changes. `source` is its manifest, whose own change cause is kept. */
export function withProvenance(
  body: KubeObject,
  source: KubeObject,
  live: KubeObject | undefined,
  provenance: Provenance,
): KubeObject {
  const { repository, commit, runUrl } = provenance
  // `kubectl rollout undo` copies an older cause of ours, and so comes to own it.
  const foreign =
    !live?.metadata.annotations?.[CHANGE_CAUSE]?.startsWith(SIGNATURE) &&
    managedFieldsOf(live).some(
      ({ manager, fieldsV1 }) => manager !== FIELD_MANAGER && hasChangeCause(fieldsV1),
    )
  const mayExplain = isWorkload(source) && !source.metadata.annotations?.[CHANGE_CAUSE] && !foreign
  const origin = [repository, commit?.slice(0, 12)].filter(Boolean).join('@')
  return annotated(body, {
    [PROVENANCE.repository]: repository,
    [PROVENANCE.commit]: commit,
    [PROVENANCE.runUrl]: runUrl,
    ...(mayExplain && {
      [CHANGE_CAUSE]: [SIGNATURE, origin, runUrl].filter(Boolean).join(' '),
    }),
  })
}

function hasChangeCause(fields: unknown): boolean {
  return dig(fields, 'f:metadata', 'f:annotations', `f:${CHANGE_CAUSE}`) !== undefined
}
