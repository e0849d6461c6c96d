import { STAMP_PREFIX } from '../../model/annotations.js'
import type { KubeObject } from '../../model/object.js'
import type { Session } from '../session.js'
import { annotated } from '../stamps.js'

const HOLDERS = `${STAMP_PREFIX}releases`

type Named = Pick<Session, 'settings' | 'namespace'>

/** This run's release, as `namespace/name`. */
export function holderOf({ settings, namespace }: Named): string {
  return `${namespace}/${settings.release ?? ''}`
}

/** Every release that has applied the object. Their records say who still holds it. */
export function holdersOf({ metadata }: KubeObject): string[] {
  return metadata.annotations?.[HOLDERS]?.split(',') ?? []
}

export function withHolder(object: KubeObject, session: Named): KubeObject {
  if (!session.settings.release) return object
  const holders = new Set([...holdersOf(object), holderOf(session)])
  return annotated(object, { [HOLDERS]: [...holders].join() })
}
