// Dry runs other than an apply, for what an apply cannot show.
import type { ConflictPolicy } from '../../apply/adoption.js'
import { contentOf } from '../../apply/content.js'
import type { Api, ResourceRef, WriteOptions } from '../../cluster/api.js'
import { ApiError, hasCode } from '../../cluster/api-error.js'
import { mergePatchOf } from '../../model/merge-patch.js'
import type { KubeObject, LiveObject } from '../../model/object.js'
import type { DesiredObject } from '../../plan/plan.js'
import type { Settings } from '../../settings/settings.js'

export interface DryRunContext {
  api: Api
  settings: ConflictPolicy & Pick<Settings, 'mode'>
}

export type RequestCallbacks = Pick<WriteOptions, 'expects' | 'onWarning'>

/** Works for an existing object too, because the server validates a create before it checks the name. */
export async function dryRunCreate(
  api: Api,
  { ref, desired }: DesiredObject,
  callbacks: RequestCallbacks = {},
): Promise<void> {
  try {
    await api.create(ref, desired, { ...callbacks, dryRun: true })
  } catch (error) {
    // The existing object still holds its name, its ports and its share of the quota.
    const isHeldByExisting =
      hasCode(error, 409) ||
      (hasCode(error, 403, 422) && /exceeded quota|already allocated/.test(error.message))
    if (!isHeldByExisting) throw error
  }
}

/**
 * Returns what the server would store if `live` were replaced with `target`, or its rejection. Unlike
 * an apply, this removes fields whoever owns them, and the server then sets their defaults again. It
 * is sent as a patch, so that it needs no permission to update.
 */
export function dryRunReplace(
  api: Api,
  ref: ResourceRef,
  live: LiveObject,
  target: KubeObject,
): Promise<LiveObject | ApiError> {
  const patch = mergePatchOf(contentOf(live), contentOf(target))
  return api.patch(ref, patch, { dryRun: true }).catch(asRejection)
}

/** Returns the error if the server has refused the request's content, and throws any other. */
export function asRejection(error: unknown): ApiError {
  const isRejection = hasCode(error, 400, 403, 422, 500) && !error.isTransient
  if (!isRejection) throw error
  return error
}
