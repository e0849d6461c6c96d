// Finds a chart's objects in the cluster, before planning has resolved them.
import type { ManifestFile } from '../../manifests/files/read.js'
import { validateIdentity } from '../../manifests/validation/validate.js'
import { type KubeObject, type ObjectRef, objectRefOf } from '../../model/object.js'
import { registerSecret } from '../../redact/register-secret.js'
import type { RenderContext } from './context.js'

/** Leaves out invalid documents, which `loadManifests` reports, and objects that have no name yet. */
export function objectsOf({ documents }: ManifestFile): KubeObject[] {
  return documents
    .flatMap(({ value }) => (validateIdentity(value).length === 0 ? (value as KubeObject) : []))
    .filter(({ metadata }) => metadata.name)
}

/** Returns where the object will be, if its kind has a namespace. */
export function refOf(
  { namespace, settings }: Pick<RenderContext, 'namespace' | 'settings'>,
  object: KubeObject,
): ObjectRef {
  const ref = objectRefOf(object)
  return ref.namespace && !settings.overrideNamespace ? ref : { ...ref, namespace }
}

/** Reads the objects, and returns a function that gives the live version of each. */
export async function readLive(
  context: Pick<RenderContext, 'api' | 'discovery' | 'reporter' | 'namespace' | 'settings'>,
  objects: readonly KubeObject[],
): Promise<(object: KubeObject) => KubeObject | undefined> {
  const { api, discovery, reporter } = context
  const entries = [...new Set(objects)].map(async (object) => {
    const resource = await discovery.find(object.apiVersion, object.kind)
    const live = resource && (await api.get({ ...refOf(context, object), resource }))
    registerSecret(reporter.redactor, live)
    return [object, live] as const
  })
  const liveObjects = new Map(await Promise.all(entries))
  return (object) => liveObjects.get(object)
}
