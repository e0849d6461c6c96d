import { dig, digList, digMap, digString, isMap, type FieldPath } from '../model/json.js'
import { isCustomResource, podSpecPath } from '../model/kinds.js'
import { groupKindOf, type KubeObject } from '../model/object.js'
import { UNRENDERED, type Fault } from './fault.js'
import { formatFieldPath } from './field-path.js'
import { containerImages, containerPaths } from './images.js'

const DATA_FIELDS = new Map([
  ['Secret', ['data', 'stringData']],
  ['ConfigMap', ['data', 'binaryData']],
])

/** What keeps a document from being an object that can be named. */
export function checkIdentity(value: unknown): Fault[] {
  if (!isMap(value)) {
    const next = Array.isArray(value)
      ? 'put --- between objects, or put them under the items of a kind: List.'
      : 'remove the text, or make it a comment.'
    return [{ path: [], message: `this is ${typeOf(value)}, not a Kubernetes object`, next }]
  }
  const name = dig(value, 'metadata', 'generateName') ? 'generateName' : 'name'
  const missing = [['apiVersion'], ['kind'], ['metadata', name]].filter((path) =>
    [undefined, null, ''].includes(dig(value, ...path) as string),
  )
  if (missing.length > 0) {
    const fields = missing.map(formatFieldPath).join(' or ')
    const next = 'add what is missing, and check its spelling and indentation.'
    return [{ path: missing[0] ?? [], message: `this object has no ${fields}`, next }]
  }
  const names = ['name', 'generateName', 'namespace'].map((field) => ['metadata', field])
  return [['apiVersion'], ['kind'], ...names].flatMap((path) => [
    ...checkText(value, path),
    ...checkRendered(value, path),
  ])
}

/** Values that must be text, and that YAML reads as something else unless they are quoted. */
export function checkTexts(object: KubeObject): Fault[] {
  const maps = textMaps(object).flatMap((path) => checkTextMap(object, path))
  // A custom resource's schema is its own: its containers may take numbers.
  const containers = isCustomResource(object) ? [] : containerPaths(object)
  const values = containers.flatMap((container) => {
    const items = (field: string): FieldPath[] =>
      digList(object, ...container, field).map((_, index) => [...container, field, index])
    return [...items('env').map((env) => [...env, 'value']), ...items('command'), ...items('args')]
  })
  return [...maps, ...values.flatMap((path) => checkText(object, path))]
}

/** Braces are fine in most text, such as an alert rule, but can be no label and no image. */
export function checkTemplates(object: KubeObject): Fault[] {
  const labels = Object.keys(digMap(object, 'metadata', 'labels'))
  const images = isCustomResource(object) ? [] : containerImages(object)
  return [
    ...labels.map((key) => ['metadata', 'labels', key]),
    ...images.map(({ path }) => path),
  ].flatMap((path) => checkRendered(object, path))
}

/** The server reads `key:` with no value as empty text, and so can all that comes after this. */
export function fillEmptyTexts(object: KubeObject): void {
  for (const map of textMaps(object).map((path) => digMap(object, ...path))) {
    for (const key of Object.keys(map)) map[key] ??= ''
  }
}

/** The server refuses these too, but without saying which key. */
export function checkBase64(object: KubeObject): Fault[] {
  if (groupKindOf(object) !== 'Secret') return []
  return Object.entries(digMap(object, 'data'))
    .filter(([, value]) => typeof value === 'string' && !isBase64(value.replace(/[\r\n]/g, '')))
    .map(([key]) => ({
      path: ['data', key],
      message: `${fieldName(object, ['data', key])} is not base64`,
      next: 'encode it, or move it to stringData.',
    }))
}

/** The server would quote the key, and a line of a .env file has its value in it. */
export function checkSecretKeys(object: KubeObject): Fault[] {
  if (groupKindOf(object) !== 'Secret') return []
  return ['data', 'stringData'].flatMap((field) =>
    Object.keys(digMap(object, field))
      .filter((key) => !/^[\w.-]+$/.test(key))
      .map((key) => ({
        path: [field, key],
        message: `a key in ${field} is not made of letters, digits, dots, dashes and underscores`,
        next: 'write it as "key: value", and check its quotes.',
      })),
  )
}

function isBase64(text: string): boolean {
  return text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text)
}

/** The maps whose every value is text. */
function textMaps(object: KubeObject): FieldPath[] {
  const kind = groupKindOf(object)
  const podSpec = podSpecPath(object)
  const metadata: FieldPath[] = [['metadata']]
  if (podSpec && kind !== 'Pod') metadata.push([...podSpec.slice(0, -1), 'metadata'])
  return [
    ...metadata.flatMap((path) => ['labels', 'annotations'].map((field) => [...path, field])),
    ...(DATA_FIELDS.get(kind) ?? []).map((field) => [field]),
    ...(podSpec
      ? [
          ['spec', 'selector', 'matchLabels'],
          [...podSpec, 'nodeSelector'],
        ]
      : []),
    ...(kind === 'Service' ? [['spec', 'selector']] : []),
  ]
}

function checkTextMap(object: KubeObject, path: FieldPath): Fault[] {
  const map = dig(object, ...path) ?? {}
  if (isMap(map)) return Object.keys(map).flatMap((key) => checkText(object, [...path, key]))
  const message = `${formatFieldPath(path)} is ${typeOf(map)}, not a map`
  return [{ path, message, next: 'write it as "key: value" lines.' }]
}

function checkText(root: unknown, path: FieldPath): Fault[] {
  const value = dig(root, ...path) ?? ''
  if (typeof value === 'string') return []
  const message = `${fieldName(root, path)} reads as ${typeOf(value)}, but must be text`
  return [{ path, message, next: 'quote this value.' }]
}

function checkRendered(root: unknown, path: FieldPath): Fault[] {
  return digString(root, ...path)?.includes('{{')
    ? [{ path, message: UNRENDERED.message, next: 'render it first, as with helm template.' }]
    : []
}

/** A slip in quoting or indenting can turn part of a Secret's value into a key. */
function fieldName(root: unknown, path: FieldPath): string {
  const isSecret = dig(root, 'kind') === 'Secret' && /^(data|stringData)$/.test(String(path[0]))
  return isSecret ? `a value in ${String(path[0])}` : formatFieldPath(path)
}

function typeOf(value: unknown): string {
  if (value === null) return 'empty'
  if (Array.isArray(value)) return 'a list'
  if (typeof value === 'string') return 'text'
  return isMap(value) ? 'a map' : `a ${typeof value}`
}
