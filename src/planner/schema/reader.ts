// Finds a custom resource's schema in its CRD or, without permission to read that, in the OpenAPI
// document that every user may read. That document also has the schemas of the built-in kinds.
import memoize from 'memoize'
import type { Api } from '../../cluster/api.js'
import { ignoreCodes } from '../../cluster/api-error.js'
import { type ApiResource, CRDS, groupVersionPath, qualifiedName } from '../../cluster/resource.js'
import { dig, digList, digMap, digString, type FieldPath } from '../../model/json.js'
import { CRD, isCustomResource } from '../../model/kinds.js'
import { groupOf, type KubeObject, type TypeMeta } from '../../model/object.js'
import { isKind, type ResolvedObject } from '../../plan/plan.js'

/** Makes each request once, and only when it is needed. A CRD in the manifests needs none. */
export interface SchemaReader {
  crdOf: (resource: ApiResource) => Promise<KubeObject | undefined>
  schemaOf: (resource: ApiResource) => Promise<unknown>
  /** The JSON type of a field. Undefined if the field is free-form, or may have several types. */
  typeOf: (resource: ApiResource, path: FieldPath) => Promise<string | undefined>
  /** The fields that the map at `path` may have. */
  fieldNamesOf: (resource: ApiResource, path: FieldPath) => Promise<string[]>
}

export function createSchemaReader(api: Api, objects: readonly ResolvedObject[]): SchemaReader {
  const crdNamed = memoize((name: string) => findCrd(api, name, objects))
  const openApiOf = memoize((apiVersion: string) => readOpenApi(api, apiVersion))
  const crdOf: SchemaReader['crdOf'] = (resource) => crdNamed(qualifiedName(resource))

  async function fieldSchemaOf(resource: ApiResource, path: FieldPath): Promise<unknown> {
    const crd = isCustomResource(resource) ? await crdOf(resource) : undefined
    if (crd) return findFieldSchema(findSchemaInCrd(crd, resource), path)
    const openApi = await openApiOf(resource.apiVersion)
    return findFieldSchema(findSchemaInOpenApi(openApi, resource), path, openApi)
  }

  return {
    crdOf,
    schemaOf: (resource) => fieldSchemaOf(resource, []),
    typeOf: async (resource, path) => digString(await fieldSchemaOf(resource, path), 'type'),
    fieldNamesOf: async (resource, path) =>
      Object.keys(digMap(await fieldSchemaOf(resource, path), 'properties')),
  }
}

/** A missing permission is ignored, because many deploy accounts may not read CRDs. */
async function findCrd(
  api: Api,
  name: string,
  objects: readonly ResolvedObject[],
): Promise<KubeObject | undefined> {
  const planned = objects.find((object) => isKind(object, CRD) && object.ref.name === name)
  return (
    planned?.manifest.object ??
    api.get({ resource: CRDS, namespace: '', name }).catch(ignoreCodes(403))
  )
}

/** Tries once and ignores any error, because a run can do without a schema. */
function readOpenApi({ client, signal }: Api, apiVersion: string): Promise<unknown> {
  const operation = `read the schemas of ${apiVersion}`
  const path = `/openapi/v3${groupVersionPath(apiVersion)}`
  return client
    .requestJson({ operation, method: 'GET', path, signal, expects: () => true })
    .catch(() => undefined)
}

function findSchemaInCrd(crd: KubeObject, { apiVersion }: TypeMeta): unknown {
  const name = apiVersion.slice(apiVersion.indexOf('/') + 1)
  const version = digList(crd, 'spec', 'versions').find((each) => dig(each, 'name') === name)
  return dig(version, 'schema', 'openAPIV3Schema')
}

function findSchemaInOpenApi(openApi: unknown, { apiVersion, kind }: TypeMeta): unknown {
  return Object.values(digMap(openApi, 'components', 'schemas')).find((schema) =>
    digList(schema, 'x-kubernetes-group-version-kind').some(
      (each) =>
        digString(each, 'group') === groupOf(apiVersion) && digString(each, 'kind') === kind,
    ),
  )
}

/** The schema of a built-in kind refers to others in `openApi`, directly or through an `allOf`. */
function findFieldSchema(schema: unknown, path: FieldPath, openApi?: unknown): unknown {
  const reference = digString(schema, '$ref') ?? digString(schema, 'allOf', 0, '$ref')
  const resolved = reference ? dig(openApi, ...reference.split('/').slice(1)) : schema
  const [key, ...rest] = path
  if (key === undefined) return resolved
  const child =
    typeof key === 'number'
      ? dig(resolved, 'items')
      : (dig(resolved, 'properties', key) ?? dig(resolved, 'additionalProperties'))
  return findFieldSchema(child, rest, openApi)
}
