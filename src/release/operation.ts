import type { Api } from '../cluster/api.js'
import type { Operation } from '../model/operation.js'
import type { Settings } from '../settings/settings.js'
import { ReleaseStore } from './store.js'

export interface OperationContext {
  api: Api
  namespace: string
  settings: Pick<Settings, 'release'>
  /** Set if the run has decided already. */
  operation?: Operation
}

/**
 * A deploy is an upgrade once a revision of its release has completed, and an install that failed is
 * tried again as an install. Returns undefined if nothing is recorded, so that the objects must tell.
 */
export async function findOperation(context: OperationContext): Promise<Operation | undefined> {
  const { api, namespace, settings, operation } = context
  if (operation || !settings.release) return operation
  const { revisions, isInstalling } = await new ReleaseStore(namespace, settings.release).read(api)
  if (revisions.length > 0) return 'upgrade'
  return isInstalling ? 'install' : undefined
}
