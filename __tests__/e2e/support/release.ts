// For tests that deploy with a release name: the inputs to use, and the stored release record.
import { gunzipSync } from 'node:zlib'
import type { ReleaseRecord } from '../../../src/release/record.js'
import { apiGet } from './live-objects.js'
import type { ProxiedRequest } from './proxy.js'
import type { TestContext } from './test-context.js'

export const RELEASE = { release: 'shop' }
export const RELEASE_WITH_PRUNE = { ...RELEASE, prune: 'true' }

export const LOCK_NAME = 'kube-rollout.shop.lock'

export function isLockRequest({ path, body }: ProxiedRequest): boolean {
  return path.endsWith(`/${LOCK_NAME}`) || body.includes(`"name":"${LOCK_NAME}`)
}

export async function readReleaseRecord(t: TestContext, release = 'shop'): Promise<ReleaseRecord> {
  const { data } = await apiGet(t, `secrets/kube-rollout.${release}`)
  return JSON.parse(gunzipSync(Buffer.from(data.record, 'base64')).toString())
}
