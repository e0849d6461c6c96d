// Finds out how to assess a custom resource, from its CRD or, without permission to read that, from
// the OpenAPI document that every user may read.
import memoize from 'memoize'
import type { Api } from '../cluster/api.js'
import { ignoreCodes } from '../cluster/api-error.js'
import { CRDS, groupVersionPath, qualifiedName } from '../cluster/resource.js'
import { readHealthRules } from '../health/assess.js'
import type { HealthRules } from '../health/custom/assess.js'
import { excludesStatus } from '../health/custom/plain-config.js'
import { digList, digMap, digString } from '../model/json.js'
import { CRD, isCustomResource } from '../model/kinds.js'
import { groupOf, type KubeObject, type TypeMeta } from '../model/object.js'
import { isKind, type ResolvedObject } from '../plan/plan.js'

/** Returns a function that reads the rules of one of `objects`, and shares its requests with the others. */
export function healthRulesReader(
  api: Api,
  objects: readonly ResolvedObject[],
): (object: ResolvedObject) => Promise<HealthRules> {
  const crdNamed = memoize((name: string) => findCrd(api, name, objects))
  const openApiOf = memoize((apiVersion: string) => readOpenApi(api, apiVersion))

  return async ({ ref: { resource }, manifest: { object } }) => {
    if (!isCustomResource(object)) return readHealthRules(object)
    const crd = await crdNamed(qualifiedName(resource))
    const rules = readHealthRules(object, crd)
    if (crd || resource.hasStatus) return rules
    const schema = findSchema(await openApiOf(resource.apiVersion), resource)
    return excludesStatus(schema) ? { ...rules, isPlainConfig: true } : rules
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

/** Tries once and ignores any error. Without the document, an object is only `Unverified`. */
function readOpenApi({ client, signal }: Api, apiVersion: string): Promise<unknown> {
  const operation = `read the schemas of ${apiVersion}`
  const path = `/openapi/v3${groupVersionPath(apiVersion)}`
  return client
    .requestJson({ operation, method: 'GET', path, signal, expects: () => true })
    .catch(() => undefined)
}

function findSchema(openApi: unknown, { apiVersion, kind }: TypeMeta): unknown {
  return Object.values(digMap(openApi, 'components', 'schemas')).find((schema) =>
    digList(schema, 'x-kubernetes-group-version-kind').some(
      (each) =>
        digString(each, 'group') === groupOf(apiVersion) && digString(each, 'kind') === kind,
    ),
  )
}
