// Reads what is needed to keep a chart's random values. The rules are in manifests/chart/random/.
import {
  hasConfigChanged,
  isConfig,
  readsConfig,
} from '../manifests/chart/random/config-changes.js'
import { findRandomFields, isSecretKey } from '../manifests/chart/random/fields.js'
import { keepLiveText, keepLiveValues, withLiveTexts } from '../manifests/chart/random/keep.js'
import type { ManifestFile } from '../manifests/files/read.js'
import { findPosition } from '../manifests/position.js'
import { validateIdentity } from '../manifests/validate.js'
import {
  groupKindOf,
  type KubeObject,
  objectIdOf,
  type ObjectRef,
  objectRefOf,
} from '../model/object.js'
import { registerSecret } from '../redact/register-secret.js'
import { liveRevision } from '../release/history.js'
import { ReleaseStore } from '../release/store.js'
import type { RunContext } from './context.js'

type LiveObjects = Map<KubeObject, KubeObject | undefined>

/** Changes the objects of `rendered` in place. A second render shows which values are random. */
export async function keepRandomValues(
  context: RunContext,
  rendered: ManifestFile,
  renderAgain: () => Promise<ManifestFile>,
): Promise<void> {
  const { clock, reporter, settings } = context
  const objects = objectsOf(rendered)
  // A watch applies nothing, and must not take a random value for someone else's change.
  const isWatch = settings.mode === 'watch'
  const hasSecret = objects.some((object) => groupKindOf(object) === 'Secret')
  if (settings.mode === 'restart' || !(hasSecret || isWatch)) return

  const fields = findRandomFields(objects, objectsOf(await renderAgain()))
  if (!isWatch && !fields.some(isSecretKey)) return
  const live = await readLive(context, [...new Set(fields.map(({ object }) => object))])
  const { notes, checksums, others } = keepLiveValues(
    withLiveTexts(fields, (object) => live.get(object)),
    clock.date(),
  )
  if (isWatch) {
    for (const field of [...checksums, ...others]) keepLiveText(field)
    return
  }

  for (const { level, object, path, ...note } of notes) {
    const source = rendered.documents.find(({ value }) => value === object)?.source
    const position = source && findPosition(source, path)
    reporter[level]({ ...note, object: refOf(context, object), position })
  }
  if (checksums.length === 0) return
  const randomSecrets = new Set(fields.filter(isSecretKey).map(({ object }) => object))
  const covers = (workload: KubeObject, config: KubeObject): boolean =>
    randomSecrets.has(config) || readsConfig(workload, config)
  const changed = await findChangedConfigs(
    context,
    objects.filter(
      (each) => isConfig(each) && checksums.some(({ object }) => covers(object, each)),
    ),
  )
  for (const checksum of checksums) {
    if (!changed.some((config) => covers(checksum.object, config))) keepLiveText(checksum)
  }
}

/** Leaves out invalid documents, which `loadManifests` reports. */
function objectsOf({ documents }: ManifestFile): KubeObject[] {
  return documents
    .flatMap(({ value }) => (validateIdentity(value).length === 0 ? (value as KubeObject) : []))
    .filter(({ metadata }) => metadata.name)
}

async function findChangedConfigs(
  context: RunContext,
  configs: readonly KubeObject[],
): Promise<KubeObject[]> {
  const [live, stored] = await Promise.all([readLive(context, configs), readLastCompleted(context)])
  const storedById = new Map(stored.map((object) => [objectIdOf(objectRefOf(object)), object]))
  return configs.filter((config) => {
    // A hook may have been deleted after it ran, and so says nothing about running pods.
    if (!live.get(config) && config.metadata.annotations?.['helm.sh/hook']) return false
    const completed = storedById.get(objectIdOf(refOf(context, config)))
    return hasConfigChanged(config, { live: live.get(config), completed })
  })
}

async function readLastCompleted({ api, namespace, settings }: RunContext): Promise<KubeObject[]> {
  const store = new ReleaseStore(namespace, settings.release ?? '')
  const revision = liveRevision(await store.read(api))
  if (!revision || (await store.isDamaged(api, revision))) return []
  return store.loadObjects(api, revision)
}

async function readLive(context: RunContext, objects: readonly KubeObject[]): Promise<LiveObjects> {
  const { api, discovery, reporter } = context
  const entries = objects.map(async (object) => {
    const resource = await discovery.find(object.apiVersion, object.kind)
    const live = resource && (await api.get({ ...refOf(context, object), resource }))
    registerSecret(reporter.redactor, live)
    return [object, live] as const
  })
  return new Map(await Promise.all(entries))
}

function refOf({ namespace, settings }: RunContext, object: KubeObject): ObjectRef {
  const ref = objectRefOf(object)
  return ref.namespace && !settings.overrideNamespace ? ref : { ...ref, namespace }
}
