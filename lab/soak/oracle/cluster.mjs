// Checks a release's namespace after a step.
import { isDeepStrictEqual } from 'node:util'
import { listDifferences, nameOf } from '../../compare/differences.mjs'
import { find, generatedTokenIn, isMigration, isRolledOut, LOCK, recordIn } from './objects.mjs'

const CLAIM = 'PersistentVolumeClaim data'
/** Every version has these, except the PVC, which must outlive the versions that have it. */
const PERMANENT = [CLAIM, 'ConfigMap web-settings', 'Secret keys', 'Service web', 'Deployment web']

// Only a completed run prunes.
const UNPRUNED = /^ConfigMap extra is left over/
const CANDIDATE = /^\w+ [\w-]+-(canary|green)-\w+ is left over/
const REDIRECTED = /^Service web\.spec\.selector|^HTTPRoute web\.spec\.rules/
const EXPECTED_DIFFERENCES = {
  settled: [],
  stuck: [UNPRUNED],
  unfinished: [UNPRUNED],
  paused: [UNPRUNED, CANDIDATE, REDIRECTED],
}

/** Whatever the runs did or reported, none of this may happen. */
export function findLosses(before, after) {
  const uidIn = (objects, name) => find(objects, name)?.metadata.uid
  const messages = PERMANENT.filter(
    (name) => uidIn(before, name) && uidIn(before, name) !== uidIn(after, name),
  ).map((name) => `${name} was deleted or recreated`)
  const token = generatedTokenIn(before)
  if (token && token !== generatedTokenIn(after)) messages.push('the generated token was replaced')
  return messages.map((message) => ({ kind: 'lost data', message }))
}

/** `expected` are the objects of the version that `history` says is running. */
export function compareWithFiles(history, after, expected) {
  const differences = listDifferences(after.filter(isComparable), expected).filter(
    (text) => !EXPECTED_DIFFERENCES[history.state].some((pattern) => pattern.test(text)),
  )
  if (history.state === 'settled' && !isRolledOut(after)) {
    differences.push('Deployment web has not finished rolling out')
  }
  if (history.state === 'paused' && !hasServingCandidate(after, history.candidate)) {
    differences.push('the paused candidate has no available pod')
  }
  return differences.map((message) => ({
    kind: /left over$|\.selector\./.test(message) ? 'leftover' : 'differs from the files',
    message,
  }))
}

/** Finds the lock, and stored parts that the record does not refer to. */
export function findReleaseLeftovers(history, after, runs) {
  const { revisions = [], candidates } = recordIn(after) ?? {}
  const usedIds = [...revisions, candidates?.pending].map((stored) => stored?.id)
  const leftovers = after.filter(({ metadata: { name, labels } }) => {
    if (name === LOCK) return !runs.some(mayLeaveLock)
    const id = labels?.['kube-rollout/revision']
    return id && !usedIds.includes(id) && !history.mayHaveOrphans
  })
  return leftovers.map((object) => ({
    kind: 'leftover',
    message: `${nameOf(object)} is left over`,
  }))
}

/** Checks what a single run has created and replaced. */
export function findWrongEffects(outcome, before, after) {
  const { migrations, prunesMigrations, replacesPods, history } = outcome
  const jobs = after.filter(isMigration)
  const knownUids = new Set(before.map(({ metadata }) => metadata.uid))
  const created = jobs.filter(({ metadata }) => !knownUids.has(metadata.uid)).length
  const templateIn = (objects) => find(objects, 'Deployment web')?.spec.template
  const hasNewPods = !isDeepStrictEqual(templateIn(before), templateIn(after))
  const rules = [
    [created !== (migrations ?? created), 'wrong effect', `${created} migrations were started`],
    [hasNewPods && replacesPods === false, 'wrong effect', 'the pods were replaced'],
    [!hasNewPods && replacesPods, 'wrong effect', 'the pods were not replaced'],
    [prunesMigrations && jobs.length > 1, 'leftover', 'an earlier migration is left over'],
    [
      prunesMigrations && history.running.hasVolume && !find(after, CLAIM),
      'differs from the files',
      `${CLAIM} is missing`,
    ],
  ]
  return rules.filter(([isBroken]) => isBroken).map(([, kind, message]) => ({ kind, message }))
}

/** A cancelled run has only seconds to release its lock, which otherwise expires by itself. */
function mayLeaveLock({ interruptedBy, interruptedWrite, metOutage, faults, outputs }) {
  // The lock may have been written although no response ever arrived. The verdict is checked separately.
  if (outputs?.['failure-reason'] === 'ClusterUnreachable') return true
  if (interruptedBy !== 'cancel') return interruptedBy === 'kill'
  return metOutage || faults.length > 0 || interruptedWrite.includes(LOCK)
}

/** The other objects have rules of their own. */
function isComparable(object) {
  const others = [CLAIM, 'Secret generated', `Secret ${LOCK}`]
  return !isMigration(object) && !others.includes(nameOf(object))
}

function hasServingCandidate(objects, { id }) {
  return objects.some(
    ({ kind, spec, status }) =>
      kind === 'Deployment' &&
      spec.template.spec.containers[0].image.endsWith(`:${id}`) &&
      status.availableReplicas > 0,
  )
}
