import type { Operation } from '../model/operation.js'
import { ReleaseStore } from '../release/store.js'
import type { RunContext } from './context.js'

/**
 * A deploy is an upgrade once a revision of its release has completed, so an install that failed is
 * tried again as an install. Returns undefined without `release`, because nothing is recorded then.
 */
export async function findOperation(
  context: Pick<RunContext, 'api' | 'namespace' | 'settings' | 'operation'>,
): Promise<Operation | undefined> {
  const { api, namespace, settings, operation } = context
  if (operation || !settings.release) return operation
  const store = new ReleaseStore(namespace, settings.release)
  await store.read(api)
  return store.record.revisions.length > 0 ? 'upgrade' : 'install'
}
