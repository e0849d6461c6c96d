// Facts about the objects that were read from a release's namespace.
import { gunzipSync } from 'node:zlib'
import { nameOf } from '../../compare/differences.mjs'

export const RECORD = 'kube-rollout.web'
export const LOCK = `${RECORD}.lock`

export function find(objects, name) {
  return objects.find((object) => nameOf(object) === name)
}

/** Decodes the release record, whose format is in docs/releases.md. */
export function recordIn(objects) {
  const secret = find(objects, `Secret ${RECORD}`)
  return secret && JSON.parse(gunzipSync(Buffer.from(secret.data.record, 'base64')).toString())
}

/** The value that the chart generates at random, in base64. */
export function generatedTokenIn(objects) {
  return find(objects, 'Secret generated')?.data.token
}

export function isMigration(object) {
  return nameOf(object).startsWith('Job migrate')
}

/** The Deployment has all of its pods, and only pods of its current template. */
export function isRolledOut(objects) {
  const { metadata, spec, status } = find(objects, 'Deployment web') ?? {}
  if (!status || status.observedGeneration !== metadata.generation) return false
  const counts = [status.replicas, status.updatedReplicas, status.availableReplicas]
  return counts.every((count) => count === spec.replicas)
}
