import { describe, expect, test } from '@jest/globals'
import { candidateDeploymentOf } from '../../src/candidates/objects.js'
import type {
  Candidate,
  CandidatePlan,
  CandidateSet,
  PlannedCandidate,
} from '../../src/plan/candidate.js'
import { type Change, idsOf, planOf } from '../../src/plan/plan.js'
import { blueGreenStrategy } from '../../src/strategy/blue-green.js'
import { canaryStrategy } from '../../src/strategy/canary.js'
import { describeSteps } from '../../src/strategy/describe.js'
import { promotionStrategy } from '../../src/strategy/promotion.js'
import type { Step } from '../../src/strategy/step.js'
import {
  created,
  namesOf,
  newConfig,
  newVersion,
  service,
  unchanged,
  workload,
} from '../candidates/fixtures.js'

const OPTIONS = { holdMs: 10_000, promote: 'auto' } as const
const WEB = newVersion('Deployment/web')
const SERVICE = unchanged(service({}, 'front'))
const MIGRATION = created(workload('Job/migrate', { annotations: { stage: '-1' } }))

interface Setup extends Partial<Pick<PlannedCandidate, 'liveReplicas' | 'isChecked'>> {
  early?: Change[]
  others?: Change[]
}

function candidatePlan(traffic: Candidate['traffic'], setup: Setup = {}): CandidatePlan {
  const { early = [], others = [], liveReplicas = 3, isChecked = false } = setup
  const naming = { id: '1', strategy: traffic === 'switch' ? 'blue-green' : 'canary' } as const
  const deployment = candidateDeploymentOf(WEB, naming, { copies: {}, drains: true })
  const services = traffic === 'pods' ? [] : [SERVICE.ref]
  const candidate = {
    ref: deployment.ref,
    stable: WEB.ref,
    traffic,
    services,
    routes: [],
    backends: [],
  }
  const set: CandidateSet = { ...naming, candidates: [candidate], copies: [], ranOnce: [] }
  const isExposed = traffic === 'pods'
  return {
    set,
    candidates: [
      { candidate, deployment, backendServices: [], liveReplicas, isChecked, isExposed },
    ],
    copies: [],
    plan: planOf([...early, ...others, SERVICE, WEB]),
    stage: 0,
    earlyIds: idsOf(early),
  }
}

/** One line for each step, except for sections and the steps that keep the release record. */
function outline(steps: readonly Step[]): string[] {
  const names = (ids: string[]) => ids.map((id) => id.split('/').at(-1)).join(' ')
  return steps.flatMap((step) => {
    switch (step.type) {
      case 'section':
      case 'begin-revision':
        return []
      case 'apply':
        return `apply ${namesOf(step.changes).join(' ')}`
      case 'wait':
        return `wait ${names(step.ids)}`
      case 'scale-candidates':
        return step.targets.map(
          ({ replicas, isGated }) => `scale to ${replicas}${isGated ? ', gated' : ''}`,
        )
      case 'shift-traffic':
        return `shift ${step.percent}%`
      case 'check':
        return `check ${step.title}`
      default:
        return step.type
    }
  })
}

const END = ['check promotion', 'confirm', 'remove-candidates']

describe('the canary strategy', () => {
  const canary = (plan: CandidatePlan, steps = [25]) => canaryStrategy(plan, { ...OPTIONS, steps })

  test('runs earlier stages, checks a gated pod, raises the share, and removes the candidate last', () => {
    const plan = candidatePlan('pods', {
      early: [MIGRATION],
      others: [newConfig('settings')],
      isChecked: true,
    })
    expect(outline(canary(plan, [25, 50]))).toEqual([
      ...[
        'record-candidates',
        'apply migrate',
        'wait migrate',
        'create-candidates',
        'start-expiry',
      ],
      ...['scale to 1, gated', 'check before traffic'],
      ...['scale to 1', 'shift 25%', 'check 25%', 'scale to 3', 'shift 50%', 'check 50%'],
      ...['start-promotion', 'restore-traffic', 'apply settings front', 'apply web'],
      ...['wait migrate settings front web', ...END],
    ])
  })

  test('behind a route, pins the Service before the candidate has a pod', () => {
    const steps = outline(canary(candidatePlan('route', { isChecked: true })))
    expect(steps.slice(steps.indexOf('pin-services'), steps.indexOf('check 25%'))).toEqual([
      ...['pin-services', 'scale to 1', 'check before traffic', 'scale to 1', 'shift 25%'],
    ])
  })

  test.each<[Candidate['traffic'], number, number[], number[]]>([
    ['pods', 1, [1, 50, 99], [1, 1, 1]],
    ['pods', 3, [10, 25, 35, 50], [1, 1, 2, 3]],
    ['pods', 100, [1, 10, 50, 90], [1, 11, 100, 100]],
    ['route', 1, [1, 99], [1, 1]],
    ['route', 10, [1, 25, 90], [1, 3, 9]],
  ])('by %s, beside %d pods, %j percent take %j pods', (traffic, liveReplicas, steps, pods) => {
    const sizes = canary(candidatePlan(traffic, { liveReplicas }), steps).flatMap((step) =>
      step.type === 'scale-candidates' ? step.targets.map(({ replicas }) => replicas) : [],
    )
    expect(sizes).toEqual(pods)
  })

  test('with manual promotion, pauses without applying the stable objects', () => {
    const steps = canaryStrategy(candidatePlan('pods'), {
      ...OPTIONS,
      steps: [25],
      promote: 'manual',
    })
    expect(outline(steps).slice(-4)).toEqual(['scale to 1', 'shift 25%', 'check 25%', 'pause'])
    expect(steps.filter(({ type }) => type === 'apply')).toEqual([])
  })

  test('is described with the real shares', () => {
    const plan = candidatePlan('pods', { early: [MIGRATION], isChecked: true })
    expect(describeSteps(plan, canary(plan, [10])).split('\n')).toEqual([
      '1. Apply Job shop/migrate.',
      '2. Check 1 new pod of Deployment shop/web, with no traffic.',
      '3. Send 25% to 1 new pod of Deployment shop/web, beside 3 stable. Hold for 10s.',
      '4. Promote: apply everything else, and then remove the candidates.',
    ])
  })
})

describe('the blue-green strategy', () => {
  const PROMOTION = [
    'start-promotion',
    'apply web',
    'wait web',
    'restore-traffic',
    'apply front',
    'wait front web',
    ...END,
  ]

  test('starts at the live size, and stays switched until the stable Deployment is updated', () => {
    expect(
      outline(blueGreenStrategy(candidatePlan('switch', { isChecked: true }), OPTIONS)),
    ).toEqual([
      ...['record-candidates', 'create-candidates', 'start-expiry', 'pin-services'],
      ...['scale to 3', 'check before traffic', 'scale to 3', 'shift 100%', 'check 100%'],
      ...PROMOTION,
    ])
  })

  test('holds at least until the switch has spread', () => {
    const steps = blueGreenStrategy(candidatePlan('switch'), { ...OPTIONS, holdMs: 0 })
    expect(steps.find(({ type }) => type === 'check')).toMatchObject({ holdMs: 5000 })
  })

  test('is promoted in the same way by a later run', () => {
    const { set, plan } = candidatePlan('switch')
    expect(outline(promotionStrategy(set)(plan, {}))).toEqual(PROMOTION)
  })
})
