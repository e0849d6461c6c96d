import type { Api } from '../cluster/api.js'
import { CONFIG_MAPS, SECRETS, SERVICE_ACCOUNTS } from '../cluster/resource.js'
import type { Dependency } from '../health/core/health.js'
import type { Clock } from '../model/clock.js'
import { dig } from '../model/json.js'
import { withApiTimeLimit } from './core/api-time-limit.js'

const RESOURCES = { Secret: SECRETS, ConfigMap: CONFIG_MAPS, ServiceAccount: SERVICE_ACCOUNTS }

// This check decides whether the rollout fails, so it must outlast a burst of server errors.
const TIME_LIMIT_MS = 25_000

/**
 * Checks whether a dependency that is reported as missing exists by now. The kubelet and the
 * controllers back off for minutes, so their report can be outdated. Returns false if the read fails.
 */
export async function dependencyExists(
  context: { api: Api; clock: Clock },
  namespace: string,
  { kind, name, key }: Dependency,
): Promise<boolean> {
  const found = await withApiTimeLimit(context, TIME_LIMIT_MS, (api) =>
    api.get({ resource: RESOURCES[kind], namespace, name }),
  ).catch(() => undefined)
  if (!found) return false
  return !key || (dig(found, 'data', key) ?? dig(found, 'binaryData', key)) !== undefined
}
