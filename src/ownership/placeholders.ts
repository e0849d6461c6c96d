// A placeholder is a value that a manifest sets only so that a controller can fill it in.
import { IMAGE_TRIGGERS } from '../model/annotations.js'
import { dig, digList, digString, isMap, parseJson } from '../model/json.js'
import type { KubeObject } from '../model/object.js'
import { type FieldKeys, formatField, valueAt } from './field-keys.js'

/** Charts use the base64 of a newline where older API servers rejected an empty `caBundle`. */
const BASE64_NEWLINE = 'Cg=='

/** Whether the manifest sets this field to a placeholder. */
export function isPlaceholder(manifest: KubeObject, keys: FieldKeys): boolean {
  const value = valueAt(manifest, keys)
  if (value === undefined) return false
  if (keys.at(-1) === 'f:image' && triggeredImagesOf(manifest).includes(formatField(keys))) {
    return true
  }
  // The aggregation controller overwrites any rules that an aggregated ClusterRole has.
  return isBlank(value) || (keys.join() === 'f:rules' && isMap(manifest.aggregationRule))
}

function isBlank(value: unknown): boolean {
  if (typeof value === 'string') return value === BASE64_NEWLINE || /^\s*$/.test(value)
  return typeof value === 'object' && Object.keys(value ?? {}).length === 0
}

/** Returns the images that OpenShift rewrites whenever an image stream's tag moves. */
function triggeredImagesOf(manifest: KubeObject): string[] {
  return digList(parseJson(manifest.metadata.annotations?.[IMAGE_TRIGGERS]))
    .filter((trigger) => String(dig(trigger, 'paused')) !== 'true')
    .map((trigger) =>
      // A trigger selects its container by name, as in `[?(@.name=="web")]`, or by index.
      (digString(trigger, 'fieldPath') ?? '').replace(
        /^(.*)\[(?:\?\(@\.name==["'](.*)["']\)|(\d+))\]/,
        (_, list: string, name?: string, index?: string) =>
          `${list}[name="${name ?? digString(manifest, ...list.split('.'), Number(index), 'name') ?? ''}"]`,
      ),
    )
}
