// Only a field's schema can tell whether the `123` of a variable is a number or, like a commit
// that happens to have no letter, text.
import type { Api } from '../../cluster/api.js'
import { dig, replaceAt } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'
import { toNumberOrBoolean } from '../../model/variable.js'
import type { ResolvedObject } from '../../plan/plan.js'
import { createSchemaReader } from './reader.js'

/** Gives each of the manifests' `variableFields` the type that its schema declares, if any. */
export function withVariablesTyped(
  api: Api,
  objects: readonly ResolvedObject[],
): Promise<ResolvedObject[]> {
  const schemas = createSchemaReader(api, objects)

  async function withTypes(resolved: ResolvedObject): Promise<ResolvedObject> {
    const { ref, manifest } = resolved
    let object: KubeObject = manifest.object
    for (const path of manifest.variableFields ?? []) {
      const value = dig(object, ...path)
      // The field is gone if it is one that only the server sets.
      if (value === undefined) continue
      const text = typeof value === 'string' ? value : JSON.stringify(value)
      const type = await schemas.typeOf(ref.resource, path)
      if (!type) continue
      object = replaceAt(object, path, type === 'string' ? text : toNumberOrBoolean(text))
    }
    return object === manifest.object
      ? resolved
      : { ...resolved, manifest: { ...manifest, object } }
  }

  return Promise.all(objects.map(withTypes))
}
