import { findContainerImages, findContainerPaths } from '../../model/containers.js'
import { formatFieldPath } from '../../model/field-path.js'
import { dig, digList, digMap, digString, isMap, type FieldPath } from '../../model/json.js'
import { isCustomResource } from '../../model/kinds.js'
import { groupKindOf, type KubeObject } from '../../model/object.js'
import { UNRENDERED_TEMPLATE_MESSAGE } from '../parse/errors.js'
import { findStringMapPaths } from './string-maps.js'

/** An error or a warning about one field. It never quotes a value that could be secret. */
export interface FieldIssue {
  path: FieldPath
  message: string
  /** How to fix the issue. */
  next: string
}

/** Checks that a document is an object with a usable `apiVersion`, `kind`, name and namespace. */
export function validateIdentity(value: unknown): FieldIssue[] {
  if (!isMap(value)) {
    const message = `this document is ${describeType(value)}, not a Kubernetes object`
    const next = Array.isArray(value)
      ? 'put --- between the objects, or put them under the items of a kind: List.'
      : 'remove the text, or make it a comment.'
    return [{ path: [], message, next }]
  }
  const nameField = dig(value, 'metadata', 'generateName') ? 'generateName' : 'name'
  const missing = [['apiVersion'], ['kind'], ['metadata', nameField]].filter((path) =>
    [undefined, null, ''].includes(dig(value, ...path) as string),
  )
  if (missing.length > 0) {
    const fields = missing.map(formatFieldPath).join(' or ')
    const next = 'add the missing field, or check its spelling and indentation.'
    return [{ path: missing[0] ?? [], message: `this object has no ${fields}`, next }]
  }
  const namePaths = ['name', 'generateName', 'namespace'].map((field) => ['metadata', field])
  return [['apiVersion'], ['kind'], ...namePaths].flatMap((path) => [
    ...validateString(value, path),
    ...validateRendered(value, path),
  ])
}

/** Finds the common mistakes in an object's fields that can be detected without a cluster. */
export function validateFields(object: KubeObject): FieldIssue[] {
  return [
    ...validateStringFields(object),
    ...validateSecretBase64(object),
    ...validateSecretKeys(object),
    ...validateNoTemplates(object),
  ]
}

/** Checks the values that must be strings, which YAML may parse as another type unless quoted. */
function validateStringFields(object: KubeObject): FieldIssue[] {
  const mapIssues = findStringMapPaths(object).flatMap((path) => validateStringMap(object, path))
  // A custom resource has its own schema, which may allow numbers in its containers.
  const containers = isCustomResource(object) ? [] : findContainerPaths(object)
  const valuePaths = containers.flatMap((container) => {
    const itemPaths = (field: string): FieldPath[] =>
      digList(object, ...container, field).map((_, index) => [...container, field, index])
    const envValuePaths = itemPaths('env').map((env) => [...env, 'value'])
    return [...envValuePaths, ...itemPaths('command'), ...itemPaths('args')]
  })
  return [...mapIssues, ...valuePaths.flatMap((path) => validateString(object, path))]
}

/** `{{` is valid in most strings, such as an alert rule, but never in a label or an image. */
function validateNoTemplates(object: KubeObject): FieldIssue[] {
  const labels = Object.keys(digMap(object, 'metadata', 'labels'))
  const images = isCustomResource(object) ? [] : findContainerImages(object)
  return [
    ...labels.map((key) => ['metadata', 'labels', key]),
    ...images.map(({ path }) => path),
  ].flatMap((path) => validateRendered(object, path))
}

/** The API server also rejects invalid base64, but its error does not identify the key. */
function validateSecretBase64(object: KubeObject): FieldIssue[] {
  if (groupKindOf(object) !== 'Secret') return []
  return Object.entries(digMap(object, 'data'))
    .filter(([, value]) => typeof value === 'string' && !isBase64(value.replace(/[\r\n]/g, '')))
    .map(([key]) => ({
      path: ['data', key],
      message: `${describeField(object, ['data', key])} is not base64`,
      next: 'encode the value as base64, or move it to stringData.',
    }))
}

/**
 * The API server's error would quote an invalid key. That could leak a secret, because a line
 * pasted from a .env file becomes a key that includes the value.
 */
function validateSecretKeys(object: KubeObject): FieldIssue[] {
  if (groupKindOf(object) !== 'Secret') return []
  return ['data', 'stringData'].flatMap((field) =>
    Object.keys(digMap(object, field))
      .filter((key) => !/^[\w.-]+$/.test(key))
      .map((key) => ({
        path: [field, key],
        message: `a key in ${field} must consist of letters, digits, dots, dashes and underscores`,
        next: 'write the line as "key: value", and check its quotes.',
      })),
  )
}

/** `Buffer.from` and `atob` both accept spaces and missing padding, which the API server rejects. */
function isBase64(text: string): boolean {
  return text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text)
}

function validateStringMap(object: KubeObject, path: FieldPath): FieldIssue[] {
  const map = dig(object, ...path) ?? {}
  if (isMap(map)) return Object.keys(map).flatMap((key) => validateString(object, [...path, key]))
  const message = `${formatFieldPath(path)} is ${describeType(map)}, not a map`
  return [{ path, message, next: 'write it as "key: value" lines.' }]
}

function validateString(root: unknown, path: FieldPath): FieldIssue[] {
  const value = dig(root, ...path) ?? ''
  if (typeof value === 'string') return []
  const message = `${describeField(root, path)} is parsed as ${describeType(value)}, but must be a string`
  return [{ path, message, next: 'quote this value.' }]
}

function validateRendered(root: unknown, path: FieldPath): FieldIssue[] {
  if (!digString(root, ...path)?.includes('{{')) return []
  const next = 'render the file first, for example with helm template.'
  return [{ path, message: UNRENDERED_TEMPLATE_MESSAGE, next }]
}

/**
 * Names a field in a message. The keys of a Secret's data are left out, because a quoting or
 * indentation mistake can turn part of a value into a key.
 */
function describeField(root: unknown, path: FieldPath): string {
  const isSecret = dig(root, 'kind') === 'Secret' && /^(data|stringData)$/.test(String(path[0]))
  return isSecret ? `a value in ${String(path[0])}` : formatFieldPath(path)
}

function describeType(value: unknown): string {
  if (value === null) return 'empty'
  if (Array.isArray(value)) return 'a list'
  return isMap(value) ? 'a map' : `a ${typeof value}`
}
