// The invariant: after a `Completed` deploy, an object equals what creating it from the file would
// give, plus what controllers and autoscalers have added. Other deploy tools' leftovers are gone.
// Any other difference is named in a warning, with its field and its owner.
//
// These rules share no code with src/. They can use lists of manager names, which src/ cannot,
// because the histories have no other managers.
import { enclosingItems, fieldsOf, isWithin, ownedUnit, ownersIn } from './fields.mjs'
import { CONTROLLER_PATCHES, HAND_EDITS } from './patches.mjs'

const DEPLOY_TOOLS = [
  ...['kube-rollout', 'kubectl', 'kubectl-client-side-apply', 'kubectl-last-applied'],
  ...['kubectl-create', 'kubectl-replace'],
]
const PEOPLE = HAND_EDITS.map(({ manager }) => manager)
const CONTROLLERS = CONTROLLER_PATCHES.map(({ manager }) => manager)

const REPLICAS = '.spec.replicas'
const TYPE = '.spec.type'
const STRATEGY = '.spec.strategy.type'
const ROLLING_UPDATE = '.spec.strategy.rollingUpdate'
const LAST_APPLIED = '.metadata.annotations.kubectl.kubernetes.io/last-applied-configuration'
const BOOKKEEPING =
  /^\.metadata\.annotations\.(stamp\.kube-rollout\/|kubernetes\.io\/change-cause|deployment\.kubernetes\.io\/)/
const ALLOCATED = /\.(clusterIPs?|nodePort)$/
// The server keeps these values when their last owner drops them.
const KEPT_BY_SERVER = /\.(clusterIPs?|imagePullPolicy|replicas)$/

/** A manifest overrides an addition by setting its field to anything but an empty placeholder. */
export function additionsKeptBy(manifest, additions) {
  const fields = fieldsOf(manifest)
  return additions.filter(({ field }) => (fields.get(field) ?? '""') === '""')
}

/**
 * Compares the object `after` the deploy with the one that is expected. Returns the `mistakes`
 * that no warning can excuse, and the `differences` that a warning must name.
 */
export function compareWithFresh(trial, after) {
  const expected = expectedFields(trial)
  const actual = comparableFields(after)
  const manifestFields = fieldsOf(trial.history.manifest)
  const kept = additionsKeptBy(trial.history.manifest, trial.additions).map(({ field }) => field)
  const ownersBefore = ownersIn(trial.before)
  const ownersAfter = ownersIn(after)
  const mistakes = findReordering(fieldsOf(trial.fresh), actual)
  const differences = []

  for (const field of new Set([...expected.keys(), ...actual.keys()])) {
    if (expected.get(field) === actual.get(field)) continue
    // The server allocates node ports because of `type`, so that is the difference to name.
    if (field.endsWith('.nodePort') && expected.get(TYPE) !== actual.get(TYPE)) continue
    // Likewise, only a `RollingUpdate` strategy gets these defaults.
    if (isWithin(field, ROLLING_UPDATE) && expected.get(STRATEGY) !== actual.get(STRATEGY)) continue
    // `rollout undo` can bring back the time of a restart, and removing it would restart the pods.
    if (field.endsWith('/restartedAt') && !expected.has(field)) continue
    const text = `${field} is ${actual.get(field) ?? 'absent'}, not ${expected.get(field) ?? 'absent'}`
    const isAutoscaled = field === REPLICAS && keepsLiveReplicas(trial)
    if (kept.includes(field) || isAutoscaled) mistakes.push(`lost addition: ${text}`)
    else if (manifestFields.has(field) || !actual.has(field)) mistakes.push(`not applied: ${text}`)
    else if (isLeftover(trial, field, ownersBefore(field))) {
      mistakes.push(`leftover: ${text}, from ${ownersBefore(field).join(', ')}`)
    } else differences.push({ field, text, owners: ownersAfter(field) })
  }
  // `fieldsOf` does not see an empty map or list, but a warning may name one.
  const emptyLeftovers = Object.entries(after.spec ?? {})
    .filter(
      ([name, value]) =>
        ['{}', '[]'].includes(JSON.stringify(value)) && !(name in trial.fresh.spec),
    )
    .map(([name]) => `.spec.${name}`)
  return { mistakes, differences, emptyLeftovers }
}

function comparableFields(object) {
  const fields = [...fieldsOf(object)].filter(([field]) => !BOOKKEEPING.test(field))
  const isAllocated = (field, value) => ALLOCATED.test(field) && !value.includes('None')
  return new Map(fields.map(([field, value]) => [field, isAllocated(field, value) ? 'any' : value]))
}

/** Removing kubectl's copy of its last manifest does not count as a change. */
export function changedFields(before, after) {
  const [old, current] = [before, after].map(comparableFields)
  return [...new Set([...old.keys(), ...current.keys()])].filter(
    (field) => old.get(field) !== current.get(field) && field !== LAST_APPLIED,
  )
}

function expectedFields(trial) {
  const fields = comparableFields(trial.fresh)
  for (const { field, value } of additionsKeptBy(trial.history.manifest, trial.additions)) {
    fields.set(field, value)
  }
  if (keepsLiveReplicas(trial)) fields.set(REPLICAS, String(trial.before.spec.replicas))
  return fields
}

/** Only KEDA scales up from zero. Under a plain HPA, zero means that a person stopped the app. */
function keepsLiveReplicas({ history, autoscaler, before }) {
  if (autoscaler === 'keda') return true
  return Boolean(autoscaler || history.autoscalerManifest) && before.spec.replicas > 0
}

function isLeftover({ isForced }, field, owners) {
  // `kubectl create secret` and `kubectl create configmap` are how people enter values by hand.
  const isEnteredByHand = (owner) => owner === 'kubectl-create' && /^\.(binaryD|d)ata\./.test(field)
  const isReplaced = (owner) =>
    (DEPLOY_TOOLS.includes(owner) && !isEnteredByHand(owner)) || (owner === 'helm' && isForced)
  return owners.length > 0 && owners.every(isReplaced) && !KEPT_BY_SERVER.test(field)
}

/** Order matters: init containers run in order, and a variable can refer only to earlier ones. */
function findReordering(expected, actual) {
  const sharedItems = (fields, others) =>
    [...fields.keys()].filter((field) => field.endsWith('].name') && others.has(field))
  const expectedOrder = sharedItems(expected, actual)
  const misplaced = sharedItems(actual, expected).find((field, at) => field !== expectedOrder[at])
  return misplaced ? [`wrong order: ${enclosingItems(misplaced).at(-1)} comes too early`] : []
}

/** Returns the fields that a warning mentions. Each stands for everything below it. */
function fieldsIn(warning) {
  const mentions = warning.match(/(?<=^|[\s(])\.?(metadata|spec|data|binaryData)\b\S*/g) ?? []
  return mentions.map((mention) => mention.replace(/^\.?/, '.').replace(/[.,:;)]+$/, ''))
}

function mentionsManager(text, manager) {
  return text.split(/[^\w-]+/).includes(manager)
}

function names(warning, { field, owners }) {
  const hasOwner = owners.length === 0 || owners.some((owner) => mentionsManager(warning, owner))
  // The server derives `clusterIPs` from `clusterIP`.
  const subject = field.replace(/\.clusterIPs$/, '.clusterIP')
  return hasOwner && fieldsIn(warning).some((mention) => isWithin(subject, mention))
}

/** Checks that the warnings name every difference, and claim no difference that does not exist. */
export function checkWarnings({ differences, emptyLeftovers }, warnings) {
  const unnamed = differences.filter((one) => !warnings.some((warning) => names(warning, one)))
  const needless = warnings
    .filter((warning) => /not in the manifest, and stay/.test(warning))
    .flatMap(fieldsIn)
    .filter((mention) => !differences.some(({ field }) => isWithin(field, mention)))
    .filter((mention) => !emptyLeftovers.includes(mention))
  return [
    ...unnamed.map(({ text, owners }) => `not named: ${text}, owned by ${owners[0] ?? 'nobody'}`),
    ...needless.map((mention) => `needless warning: ${mention}`),
  ]
}

/**
 * A hand edit that the manifest does not set must stay, unless the manifest removed the list item
 * that held it, or a warning says that it was removed.
 */
export function findLostHandEdits({ before, fresh }, after, warnings) {
  const ownersOf = ownersIn(before)
  const isHandEdit = (field) => ownersOf(field).some((owner) => PEOPLE.includes(owner))
  const freshFields = [...fieldsOf(fresh).keys()]
  const isInFresh = (parent) => freshFields.some((field) => isWithin(field, parent))
  const actual = fieldsOf(after)
  const isClearedByServer = (field) =>
    field === '.spec.externalTrafficPolicy' && after.spec.type === 'ClusterIP'
  return [...fieldsOf(before).keys()]
    .filter((field) => !isClearedByServer(field))
    .filter((field) => isHandEdit(field) && !actual.has(field) && !isInFresh(ownedUnit(field)))
    .filter((field) => enclosingItems(field).every((item) => isInFresh(item) || isHandEdit(item)))
    .filter((field) => !warnings.some((text) => names(text, { field, owners: ownersOf(field) })))
    .map((field) => `lost hand edit: ${field}, from ${ownersOf(field).join(', ')}`)
}

/**
 * Whether a deploy may be rejected with this error. It may be if the manifest changes a value that
 * Helm or a controller owns, or if a field that has to stay makes the object invalid. Either way,
 * the error must name that owner.
 */
export function isJustified(error, { history, before, fresh, additions, isForced }) {
  if (!error.startsWith('FieldConflict')) return false
  const [live, wanted] = [comparableFields(before), comparableFields(fresh)]
  const kept = additionsKeptBy(history.manifest, additions).map(({ field }) => field)
  const manifestUnits = new Set([...fieldsOf(history.manifest).keys()].map(ownedUnit))
  const ownersOf = ownersIn(before)
  const conflicting = isForced ? [] : ['helm', ...CONTROLLERS]
  const staying = isForced ? PEOPLE : ['helm', ...PEOPLE]

  return [...new Set([...live.keys(), ...wanted.keys()])].some((field) => {
    if (live.get(field) === wanted.get(field) || kept.includes(field)) return false
    const isSet = manifestUnits.has(ownedUnit(field))
    return ownersOf(field).some(
      (owner) => (isSet ? conflicting : staying).includes(owner) && mentionsManager(error, owner),
    )
  })
}
