// The namespace of one release, and what an administrator has prepared for it.
import { randomBytes } from 'node:crypto'
import { callApi } from '../lab.mjs'
import { createNamespace, deleteNamespace } from '../namespace.mjs'
import { OIDC_USER_PREFIX } from '../oidc.mjs'
import { despiteRestarts } from './api-restarts.mjs'
import { storageObjects } from './app.mjs'

const RBAC = 'rbac.authorization.k8s.io'
const VOLUMES = '/api/v1/persistentvolumes'

/** @returns {Promise<import('./app.mjs').Site>} */
export function createSite(lab, { isChart, via }) {
  // Each attempt has a new name, so that it cannot collide with half of an earlier one.
  return despiteRestarts(async () => {
    const site = { namespace: `soak-${randomBytes(4).toString('hex')}`, isChart, via }
    await createNamespace(lab, site.namespace)
    await callApi(lab, 'POST', VOLUMES, storageObjects(site).volume)
    // The user with the expiring token may do anything, but only in this namespace.
    await callApi(lab, 'POST', `/apis/${RBAC}/v1/namespaces/${site.namespace}/rolebindings`, {
      metadata: { name: 'soak' },
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'cluster-admin' },
      subjects: [{ apiGroup: RBAC, kind: 'User', name: `${OIDC_USER_PREFIX}soak` }],
    })
    return site
  })
}

export async function deleteSite(lab, { namespace }) {
  await despiteRestarts(() => deleteNamespace(lab, namespace))
  await despiteRestarts(() => callApi(lab, 'DELETE', `${VOLUMES}/${namespace}`))
}
