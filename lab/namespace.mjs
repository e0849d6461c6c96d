import { callApi } from './lab.mjs'
import { until } from './until.mjs'

/**
 * Creates a namespace, and waits for its default ServiceAccount, which is needed to create pods.
 */
export async function createNamespace(lab, name) {
  await callApi(lab, 'POST', '/api/v1/namespaces', { metadata: { name } })
  const serviceAccountPath = `/api/v1/namespaces/${name}/serviceaccounts/default`
  await until(() => callApi(lab, 'GET', serviceAccountPath), { intervalMs: 50 })
}

/**
 * Starts deleting a namespace, without waiting for it to disappear. Its pods are deleted right
 * away, because their probes would take CPU from the next test.
 */
export async function deleteNamespace(lab, name) {
  await callApi(lab, 'DELETE', `/api/v1/namespaces/${name}`)
  await callApi(lab, 'DELETE', `/api/v1/namespaces/${name}/pods`, { gracePeriodSeconds: 1 })
}
