import { findPodSpecPaths } from '../../model/containers.js'
import { dig, digList, digMap } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'

/** Applies the `image-pull-secrets` input by adding the missing names to every pod spec. */
export function addPullSecrets(objects: KubeObject[], names: string[]): void {
  for (const object of objects) {
    for (const path of findPodSpecPaths(object)) {
      const podSpec = digMap(object, ...path)
      const existing = digList(podSpec, 'imagePullSecrets')
      const added = [...new Set(names)]
        .filter((name) => !existing.some((secret) => dig(secret, 'name') === name))
        .map((name) => ({ name }))
      if (added.length > 0) podSpec.imagePullSecrets = [...existing, ...added]
    }
  }
}
