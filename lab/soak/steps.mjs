// What a team does next with a release. The choice depends only on the seed and the release's history.
import { FLAWS } from './app.mjs'

/**
 * @typedef {object} Command One run of the action.
 * @property {'deploy' | 'rollback' | 'restart' | 'promote' | 'abort'} mode
 * @property {import('./app.mjs').Version} [version] The files in the workspace.
 * @property {'rolling' | 'canary' | 'blue-green'} [strategy]
 * @property {boolean} [hasRoute]
 * @property {boolean} [hasChecks]
 * @property {boolean} [pauses]
 * @property {number} [revision]
 * @property {{ how: string, moment: string, write: number }} [interruption]
 * @property {number} [annotateAtWrite] A controller annotates the objects just before this write.
 * @property {boolean} [isOverwritten] Someone edits the ConfigMap after the run has applied it.
 */

const CANDIDATE_STRATEGIES = ['canary', 'blue-green']
const DEPLOYED = ['settled', 'paused', 'stuck', 'unfinished']

/**
 * `from` lists the states of the release that a step can follow, and `needs` is a feature.
 * `plan` returns the commands, which start at the same time, and a hand edit to make before them.
 */
const STEPS = {
  deploy: { weight: 14, from: ['new', ...DEPLOYED], plan: (context) => only(deploy(context)) },
  'broken deploy': { weight: 16, plan: (context) => only(deploy(context, pickFlaw(context))) },
  'same files': {
    weight: 3,
    plan: (context) => only({ ...deploy(context), version: liveVersion(context) }),
  },
  rollback: { weight: 5, from: DEPLOYED, plan: () => only({ mode: 'rollback' }) },
  'rollback to a revision': {
    weight: 2,
    from: DEPLOYED,
    plan: (context) => only(rollBackToRevision(context)),
  },
  restart: { weight: 2, plan: (context) => only(restart(context)) },
  pause: { weight: 5, needs: 'strategies', plan: (context) => only(pause(context)) },
  promote: { weight: 25, from: ['paused'], plan: () => only({ mode: 'promote' }) },
  abort: { weight: 15, from: ['paused'], plan: () => only({ mode: 'abort' }) },
  kill: { weight: 4, plan: (context) => only(interrupted(context, 'kill')) },
  cancel: { weight: 5, plan: (context) => only(interrupted(context, 'cancel')) },
  overlap: {
    weight: 8,
    plan: (context) => ({ commands: [deploy(context), overlapping(context)] }),
  },
  'two first deploys': {
    weight: 4,
    from: ['new'],
    plan: (context) => ({ commands: [deploy(context), deploy(context)] }),
  },
  'broken deploy after a timeout': {
    weight: 10,
    from: ['stuck'],
    plan: (context) => only({ ...deploy(context, 'missing image'), strategy: 'rolling' }),
  },
  'hand edit': {
    weight: 7,
    plan: (context) => ({
      handEdit: context.pick([{ replicas: 3 }, { colour: 'edited' }]),
      ...anyDeploy(context),
    }),
  },
  'annotation during a deploy': {
    weight: 5,
    plan: (context) =>
      only({ ...anyDeploy(context).commands[0], annotateAtWrite: pickNumber(context, 6) }),
  },
  'edit during a deploy': {
    weight: 3,
    plan: (context) => only({ ...deploy(context), strategy: 'rolling', isOverwritten: true }),
  },
}

/**
 * Plans the step with this `name`, or else one that the seed chooses. `context` has the release's
 * `history`, the enabled `features`, `chance`, `pick`, `nextId`, and `via` if it gets traffic.
 */
export function planStep(context, name = pickStepName(context)) {
  return { name, ...STEPS[name].plan(context) }
}

function pickStepName({ history, features, pick }) {
  const tickets = Object.entries(STEPS).flatMap(([name, { weight, from = ['settled'], needs }]) =>
    from.includes(history.state) && (!needs || features.has(needs)) ? Array(weight).fill(name) : [],
  )
  return pick(tickets)
}

function deploy({ history, features, chance, pick, nextId, via }, flaw) {
  const version = {
    id: nextId(),
    flaw,
    replicas: via ? 1 : pick([1, 2]),
    hasExtra: chance(0.5),
    hasVolume: chance(0.4),
  }
  const mayHaveCandidate = features.has('strategies') && history.state !== 'new'
  const hasCandidate = mayHaveCandidate && chance(via ? 0.75 : 0.2)
  return {
    mode: 'deploy',
    version,
    strategy: hasCandidate ? pick(CANDIDATE_STRATEGIES) : 'rolling',
    hasRoute: via === 'gateway',
    hasChecks: flaw === 'failing check' || (features.has('checks') && chance(0.3)),
  }
}

function pickFlaw({ features, pick }, except) {
  const isPossible = (flaw) => flaw !== 'failing check' || features.has('checks')
  return pick(Object.keys(FLAWS).filter((flaw) => flaw !== except && isPossible(flaw)))
}

function anyDeploy(context) {
  return only(deploy(context, context.chance(0.4) ? pickFlaw(context) : undefined))
}

function pause(context) {
  return { ...deploy(context), strategy: context.pick(CANDIDATE_STRATEGIES), pauses: true }
}

function restart(context) {
  return { mode: 'restart', version: liveVersion(context) }
}

/** The newest three are always among the stored ones. */
function rollBackToRevision({ history, pick }) {
  return { mode: 'rollback', revision: pick(history.revisions.slice(-3)).number }
}

function interrupted(context, how) {
  const command = deploy(context)
  const write = pickNumber(context, command.strategy === 'rolling' ? 11 : 28)
  return { ...command, interruption: { how, moment: context.pick(['before', 'after']), write } }
}

/** Whichever of two overlapping runs goes first, it must leave the release settled for the other. */
function overlapping(context) {
  if (context.chance(0.2)) return context.pick([{ mode: 'rollback' }, restart(context)])
  return deploy(context, context.chance(0.3) ? pickFlaw(context, 'unschedulable') : undefined)
}

function liveVersion({ history }) {
  return history.revisions.find(({ number }) => number === history.live).version
}

function pickNumber({ pick }, max) {
  return pick(Array.from({ length: max }, (_, index) => index + 1))
}

function only(command) {
  return { commands: [command] }
}
