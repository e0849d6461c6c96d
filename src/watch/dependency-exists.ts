import type { Api } from '../cluster/api.js'
import { CONFIG_MAPS, SECRETS, SERVICE_ACCOUNTS } from '../cluster/resource.js'
import type { Dependency } from '../health/core/health.js'
import { dig } from '../model/json.js'

const RESOURCES = { Secret: SECRETS, ConfigMap: CONFIG_MAPS, ServiceAccount: SERVICE_ACCOUNTS }

/** The kubelet and the controllers back off for minutes, so what they say is missing may be there by now. */
export async function hasArrived(
  api: Api,
  namespace: string,
  { kind, name, key }: Dependency,
): Promise<boolean> {
  const found = await api.get({ resource: RESOURCES[kind], namespace, name }).catch(() => undefined)
  if (!found || !key) return found !== undefined
  return (dig(found, 'data', key) ?? dig(found, 'binaryData', key)) !== undefined
}
