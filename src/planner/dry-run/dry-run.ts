// Has the server validate one object, and decides whether to create, update or recreate it.
import { UNKNOWN_FIELD } from '../../apply/rejection-causes.js'
import { withAtomicStamp } from '../../apply/stamps.js'
import { ApiError, hasCode } from '../../cluster/api-error.js'
import { ourFields } from '../../ownership/field-managers.js'
import type { Change, DesiredObject } from '../../plan/plan.js'
import { mayRecreateOnImmutable, planRecreation } from './recreation.js'
import { type DryRunContext, dryRunCreate, type RequestCallbacks } from './requests.js'
import { dryRunUpdate } from './update.js'

/** Returns what applying the object would do. Throws if the server rejects it. */
export async function dryRun(
  context: DryRunContext,
  object: DesiredObject,
  callbacks: RequestCallbacks,
): Promise<Change> {
  const { api, settings } = context
  const { before, desired, manifest, ref } = object
  if (before && manifest.directives.recreate === 'always') {
    return planRecreation(api, object, before, callbacks)
  }
  try {
    const update = before && (await dryRunUpdate(context, object, before, callbacks))
    if (update) return update
    const preview = await api.apply(ref, desired, { ...callbacks, dryRun: true })
    return {
      ...object,
      before: undefined,
      desired: withAtomicStamp(desired, preview, ourFields(preview)),
      action: 'Created',
      needsWrite: true,
      preview,
      warnings: [],
    }
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    const isImmutable = error.reason === 'ImmutableField'
    if (before && isImmutable && mayRecreateOnImmutable(manifest, before, settings.mode)) {
      return planRecreation(api, object, before, callbacks)
    }

    // An apply reports only the first unknown field, whereas a create reports them all.
    if (error.message.includes(UNKNOWN_FIELD) && !callbacks.expects?.(error)) {
      await dryRunCreate(api, object, callbacks).catch((createError: unknown) => {
        // A create describes a value of the wrong type only in terms of Go types, which helps less.
        const isTypeError =
          hasCode(createError, 400) && !createError.message.includes('unknown field')
        if (!isTypeError) throw createError
      })
    }
    throw error
  }
}
