// Chooses the faults to inject into one run of the soak test.
import { seededRandom } from '../seeded-random.mjs'

const BAD_GATEWAY_PAGE = '<html><body><h1>Bad Gateway</h1></body></html>'
// More could use up the run's timeout, and the oracle could then not predict its result.
const MAX_SLOW_FAULTS = 4

// When a fault type is enabled for a deploy, each request gets one of its `faults` with the given
// `probability`. `onlyIf` names a property that the request must have. A `slow` fault takes the
// action about half a minute to detect.
const FAULT_TYPES = {
  429: {
    probability: 0.1,
    faults: [{ code: 429 }, { code: 429, headers: { 'retry-after': '1' } }],
  },
  '5xx': {
    probability: 0.15,
    faults: [
      { code: 500, message: 'etcdserver: leader changed' },
      { code: 502, body: BAD_GATEWAY_PAGE },
      { code: 503 },
      { code: 504 },
    ],
  },
  reset: { probability: 0.15, faults: ['reset', 'cut-body'] },
  'lost reply': { probability: 0.35, faults: ['lose-reply'], onlyIf: 'isWrite' },
  'expired watch': { probability: 0.5, faults: ['expired-watch'], onlyIf: 'isWatch' },
  'silent watch': { probability: 0.25, faults: ['silent-watch'], onlyIf: 'isWatch', slow: true },
  hang: { probability: 0.03, faults: ['hang'], slow: true },
}

/** Plans the faults of the run that `runSeed` identifies. Half of all runs get none. */
export function createFaultPlan(runSeed, features) {
  const { chance, pick } = seededRandom(runSeed, 'faults')
  const hasFaults = chance(0.5) && features.has('faults')
  const enabledTypes = Object.keys(FAULT_TYPES).filter((name) =>
    FAULT_TYPES[name].slow
      ? hasFaults && chance(0.08) && features.has('slow-faults')
      : hasFaults && chance(0.4),
  )
  const attemptCounts = new Map()
  const injectedFaults = []

  /**
   * The fault proxy's callback. With the same seed, the nth attempt at a request gets the same
   * fault.
   */
  function chooseFault(request) {
    // Remove the parts of the path that differ between runs.
    const path = request.path.replace(
      /(soak|migrate|canary|green)-\w+|(?<=kube-rollout[.-]).*/g,
      '',
    )
    const key = [request.method, path, request.isWatch, request.isDryRun].join()
    attemptCounts.set(key, (attemptCounts.get(key) ?? 0) + 1)
    const random = seededRandom(runSeed, key, attemptCounts.get(key))
    const slowCount = injectedFaults.filter((type) => FAULT_TYPES[type]?.slow).length
    const name = enabledTypes.find((type) => {
      const { probability, onlyIf, slow } = FAULT_TYPES[type]
      if (slow && slowCount >= MAX_SLOW_FAULTS) return false
      return (!onlyIf || request[onlyIf]) && random.chance(probability)
    })
    if (name) injectedFaults.push(name)
    return name && random.pick(FAULT_TYPES[name].faults)
  }

  const skewSeconds = hasFaults && chance(0.3) ? pick([-3600, -90, 90, 3600]) : 0
  const hasExpiringToken = hasFaults && chance(0.3)
  if (skewSeconds) injectedFaults.push('skewed clock')
  if (hasExpiringToken) injectedFaults.push('expiring token')
  return { chooseFault, injectedFaults, skewSeconds, hasExpiringToken }
}
