// Reads the objects that are in a scenario's namespace.
import { callApi } from '../../../lab/lab.mjs'
import type { TestContext } from './test-context.js'

/** Gets an object (`configmaps/settings`) or a list (`pods`) directly, without starting kubectl. */
export function apiGet(t: TestContext, path: string) {
  return callApi(t.lab, 'GET', `/api/v1/namespaces/${t.namespace}/${path}`)
}

/** The names of the `configmaps` or `secrets`, except the ConfigMap that every namespace has. */
export async function liveNames(t: TestContext, plural: string): Promise<string[]> {
  const { items } = await apiGet(t, plural)
  const names: string[] = items.map(({ metadata }: { metadata: { name: string } }) => metadata.name)
  return names.filter((name) => name !== 'kube-root-ca.crt')
}

/** The `spec` of an object. */
export async function liveSpec(t: TestContext, target = 'deployment/web') {
  return (await t.get(target)).spec
}

/** The image of a workload's first container. */
export async function liveImage(t: TestContext, target = 'deployment/web'): Promise<string> {
  return (await t.get(target)).spec.template.spec.containers[0].image
}

/** The `data` of a ConfigMap or Secret, or `undefined` if the object does not exist. */
export async function liveData(t: TestContext, target = 'configmap/settings'): Promise<unknown> {
  return (await t.get(target))?.data
}
