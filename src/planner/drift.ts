// For `mode: watch`: checks whether the cluster holds what a manifest says. It uses the plan's
// comparison, but only where a comparison without any request finds something, because the plan's dry
// run needs a permission to write that a watching account may lack.
import { contentOf } from '../apply/content.js'
import { withEmptyFields } from '../apply/emptied-fields.js'
import { isSuspendedByFailedRun } from '../apply/suspended-job.js'
import { prepareUpdate, type Update } from '../apply/update.js'
import { ApiError } from '../cluster/api-error.js'
import { ANNOTATION_PREFIX } from '../manifests/directives.js'
import { isGeneratedAnnotation, withAnnotations } from '../model/annotations.js'
import { findContainerImages } from '../model/containers.js'
import { formatFieldPath, parseFieldPath } from '../model/field-path.js'
import type { FieldPath } from '../model/json.js'
import { isConfig, isRollingWorkload } from '../model/kinds.js'
import type { KubeObject, LiveObject, ManagedFieldsEntry } from '../model/object.js'
import { type Note, type Problem, ProblemError } from '../model/problem.js'
import { findDifference } from '../ownership/compare.js'
import { formatField } from '../ownership/field-keys.js'
import { isOurApply, managedFieldsOf } from '../ownership/field-managers.js'
import { findLeftovers, isBookkeeping } from '../ownership/leftovers.js'
import { roleOf } from '../ownership/roles.js'
import { type DesiredObject, locationOf, type ResolvedObject } from '../plan/plan.js'
import type { Settings } from '../settings/settings.js'
import { findExtraFields } from './dry-run/extra-fields.js'
import { describeExtraFields } from './dry-run/ownership-warnings.js'
import type { DryRunContext } from './dry-run/requests.js'
import { previewUpdate } from './dry-run/update.js'

export interface Drift {
  /** The cluster does not have this version of the object, so there is nothing to watch. */
  error?: Problem
  warnings: Note[]
}

interface Comparison {
  /** What a deploy would store or, without a dry run, send. */
  expected: KubeObject
  live: KubeObject
  /** A field that a deploy would change. */
  changedField?: FieldPath
  /** Without a dry run, the change may be only the server's or an operator's normalization. */
  isDoubtful?: boolean
  /** Warnings about the fields that a deploy would leave different. */
  differences: Note[]
}

/** A difference in anything but an image is only a warning, unless `strict` is set. */
export async function findDrift(
  context: DryRunContext & { settings: Pick<Settings, 'strict'> },
  object: DesiredObject,
): Promise<Drift> {
  const { before } = object
  if (!before) return { error: notDeployedProblem(object), warnings: [] }
  const { expected, live, changedField, isDoubtful, differences } = await compare(
    context,
    withLiveDirectives(object, before),
    before,
  )
  const drift = changedField && contentDriftProblem(object, changedField)
  const error =
    imageDriftProblem(object, expected, live) ??
    suspendedJobProblem(object, before) ??
    (context.settings.strict && !isDoubtful ? drift : undefined)
  if (error) return { error, warnings: [] }
  return { warnings: [...(drift ? [{ ...drift, reason: undefined }] : []), ...differences] }
}

/** A watch may be given other `kube-rollout/` annotations than the deploy, such as a longer deadline. */
function withLiveDirectives(object: DesiredObject, live: LiveObject): DesiredObject {
  const keys = Object.keys({ ...object.desired.metadata.annotations, ...live.metadata.annotations })
  const directives = keys
    .filter((key) => key.startsWith(ANNOTATION_PREFIX))
    .map((key) => [key, live.metadata.annotations?.[key]] as const)
  return { ...object, desired: withAnnotations(object.desired, Object.fromEntries(directives)) }
}

async function compare(
  context: DryRunContext,
  object: DesiredObject,
  live: LiveObject,
): Promise<Comparison> {
  const update = prepareUpdate(object, live, context.settings)
  const changedField = findDriftedField(withEmptyFields(update.body, update.emptiedFields), live)
  const extraFields = findExtraFields({ ...update, adopted: live }, live)
  const hasUncertainValue = update.controllerValues.some(({ isUncertain }) => isUncertain)
  const isSuspect =
    (changedField ?? imageDriftProblem(object, update.body, live)) !== undefined ||
    extraFields.length > 0 ||
    hasUncertainValue

  const result = isSuspect
    ? await previewUpdate(context, object, live, {}).catch(ignoreRequestErrors)
    : undefined
  if (result) {
    const { preview: expected, isChanged, differences } = result
    const current = result.update.live
    return {
      expected,
      live: current,
      changedField: isChanged ? findChangedField(expected, current) : undefined,
      differences,
    }
  }
  // A deploy tool's update also owns the defaults that the server set at the time.
  const certain = extraFields.filter(
    ({ isCertain, owner }) => isCertain || (owner && !ownsDefaults(owner, update)),
  )
  return {
    expected: update.body,
    live,
    changedField,
    isDoubtful: !isRollingWorkload(live) && !isConfig(live),
    differences: describeExtraFields(object, live, certain),
  }
}

function ownsDefaults(owner: ManagedFieldsEntry, { live, body }: Update): boolean {
  return owner.operation === 'Update' && roleOf(owner, live, body) === 'deploy-tool'
}

/** If the dry run fails, such as without permission or with a conflict, the comparison does without it. */
function ignoreRequestErrors(error: unknown): undefined {
  if (!(error instanceof ApiError || error instanceof ProblemError)) throw error
  return undefined
}

/**
 * Returns a field that the manifest sets to another value than the live one, or that we applied and
 * the manifest no longer has.
 */
export function findDriftedField(body: KubeObject, live: KubeObject): FieldPath | undefined {
  const changed = findDifference(contentOf(body), contentOf(live), {
    path: [],
    allowExtraItems: true,
    ignore: (path, value) =>
      // The API server or a controller may fill in an empty string.
      value === '' ||
      // `imageDriftProblem` compares images, and the config's own comparison covers its digest.
      (path.at(-1) === 'image' && typeof path.at(-2) === 'number') ||
      isGeneratedAnnotation(String(path.at(-1))),
  })
  const removed = managedFieldsOf(live)
    .filter(isOurApply)
    .flatMap((entry) => findLeftovers(live, body, entry, {}))
    .find(({ keys }) => !isBookkeeping(keys))
  return changed ?? (removed && parseFieldPath(formatField(removed.keys), live))
}

function findChangedField(expected: KubeObject, live: KubeObject): FieldPath {
  const [a, b] = [expected, live].map(contentOf)
  return findDifference(a, b, { path: [] }) ?? findDifference(b, a, { path: [] }) ?? []
}

export function notDeployedProblem(object: ResolvedObject): Problem {
  return {
    ...locationOf(object),
    reason: 'NotVerified',
    message: 'it is not in the cluster',
    next: 'deploy it first, or check the namespace and the context.',
  }
}

/** Waiting for such a Job would end at once as `Suspended`, although its work was never done. */
function suspendedJobProblem(object: ResolvedObject, live: LiveObject): Problem | undefined {
  if (!isSuspendedByFailedRun(live)) return undefined
  return {
    ...locationOf(object),
    reason: 'NotVerified',
    message: 'it has not run: its deploy ended before it started, and suspended it',
    next: 'deploy again to run it.',
  }
}

function imageDriftProblem(
  object: ResolvedObject,
  expected: KubeObject,
  live: KubeObject,
): Problem | undefined {
  const [expectedContainers = [], liveContainers = []] = [expected, live].map(findContainerImages)
  for (const { container, image } of expectedContainers) {
    const liveImages = liveContainers
      .filter((other) => other.container === container)
      .map((other) => other.image)
    // An admission webhook may have pinned the tag to its digest.
    if (liveImages.some((liveImage) => liveImage === image || liveImage.startsWith(`${image}@`))) {
      continue
    }
    const written = findContainerImages(object.manifest.object).find(
      (each) => each.container === container,
    )
    return {
      ...locationOf(object, written?.path),
      reason: 'NotVerified',
      message: 'another version is live',
      detail: `container ${container} has ${liveImages[0] ?? 'no image'}, not ${image}`,
      next: 'pass the same `images` that you passed to the deploy. If you did, the deploy has since been rolled back or replaced.',
    }
  }
  return undefined
}

function contentDriftProblem(object: ResolvedObject, path: FieldPath): Problem {
  return {
    ...locationOf(object, path),
    reason: 'NotVerified',
    message: 'the live object does not match this manifest',
    detail: `${formatFieldPath(path) || 'a field'} differs`,
    next: 'deploy it: it was never applied, or has been rolled back or edited since.',
  }
}
