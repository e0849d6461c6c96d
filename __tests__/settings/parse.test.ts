import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { ProblemError } from '../../src/model/problem.js'
import { INPUTS } from '../../src/settings/inputs.js'
import { parseSettings } from '../../src/settings/parse.js'

type Inputs = Record<string, string | string[]>

const parse = (inputs: Inputs) => parseSettings((name) => ({ manifests: 'k8s/', ...inputs })[name])

const canary = { strategy: 'canary', release: 'shop' }

function errorsFor(inputs: Inputs) {
  try {
    parse(inputs)
    return []
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error
    expect(error.problems.every(({ reason }) => reason === 'InvalidInput')).toBe(true)
    return error.problems.map(({ message, next }) => `${message} → ${next}`)
  }
}

test.each([undefined, '', ' \r\n'])('uses every default when the inputs are %j', (empty) => {
  expect(parseSettings((name) => (name === 'manifests' ? 'k8s/' : empty))).toStrictEqual({
    mode: 'deploy',
    manifests: ['k8s/'],
    values: [],
    set: [],
    createNamespace: false,
    overrideNamespace: false,
    vars: [],
    images: [],
    keepImages: false,
    imagePullSecrets: [],
    strategy: 'rolling',
    steps: [10, 50],
    promote: 'auto',
    timeout: 3_600_000,
    progressDeadline: 600_000,
    failureGrace: 30_000,
    settle: 'auto',
    strict: false,
    podLogs: true,
    maxRetries: 20,
    retryBaseDelay: 100,
    retryMaxDelay: 30_000,
    retryTimeout: 300_000,
    rollback: 'on-failure',
    forceConflicts: 'kubectl',
    prune: false,
    comment: 'never',
  })
})

test.each<[Inputs, object]>([
  [
    { mode: 'Plan', strict: 'TRUE' },
    { mode: 'plan', strict: true },
  ],
  [
    { 'pod-logs': 'False', settle: 'AUTO' },
    { podLogs: false, settle: 'auto' },
  ],
  [{ timeout: ' 1h30m\n' }, { timeout: 5_400_000 }],
  [
    { settle: '0', 'failure-grace': '0s' },
    { settle: 0, failureGrace: 0 },
  ],
  [{ 'max-retries': '0' }, { maxRetries: 0 }],
  [
    { context: 'arn:aws:eks:eu-west-1:1:cluster/Prod' },
    { context: 'arn:aws:eks:eu-west-1:1:cluster/Prod' },
  ],
  [
    { kubeconfig: '# mine\nclusters:\n- name: a\n' },
    { kubeconfig: '# mine\nclusters:\n- name: a' },
  ],
  [{ release: 'r'.repeat(53), namespace: '1'.repeat(63) }, { release: 'r'.repeat(53) }],
  [{ 'image-pull-secrets': 'ghcr.io-pull' }, { imagePullSecrets: ['ghcr.io-pull'] }],
  [
    { mode: 'rollback', manifests: '', release: 'shop', revision: '4' },
    { manifests: [], revision: 4 },
  ],
  [{ mode: 'watch', prune: 'true', 'create-namespace': 'true' }, { mode: 'watch' }],
  [{ 'retry-max-delay': '50ms' }, { retryMaxDelay: 50 }],
  [{ mode: 'Reject', release: 'shop', manifests: '' }, { mode: 'abort' }],
  [{ ...canary, mode: 'promote', promote: 'manual', candidate: 'a1' }, { candidate: 'a1' }],
  [{ strategy: 'Basic', steps: '10%, 50%', promote: 'auto' }, { strategy: 'rolling' }],
  [{ ...canary, steps: '5%,20 % , 99', promote: 'manual' }, { steps: [5, 20, 99] }],
  [{ ...canary, steps: '- 5% # first\r\n- "25%"\r\n\r\n- 100%' }, { steps: [5, 25] }],
  [{ ...canary, steps: '[5%, 25%,]' }, { steps: [5, 25] }],
  [{ mode: 'watch', strategy: 'canary', promote: 'manual' }, { mode: 'watch' }],
])('parses %j', (inputs, expected) => {
  expect(parse(inputs)).toMatchObject(expected)
})

test.each<[string | string[], string[]]>([
  ['a\r\n\r\n  b  \rc\n', ['a', 'b', 'c']],
  ['# base\na # prod\n  # b', ['a']],
  ['- a\n-   b\n- # c', ['a', 'b']],
  [`- "k8s/*.yaml" # all\n'a # b'`, ['k8s/*.yaml', 'a # b']],
  ['-\n- -', ['-', '-']],
  ['-a\nc#/my app/{a,b}.yaml', ['-a', 'c#/my app/{a,b}.yaml']],
  [
    ['#1.yaml', '- a # b'],
    ['#1.yaml', '- a # b'],
  ],
])('parses the list %j as %j', (manifests, expected) => {
  expect(parse({ manifests }).manifests).toEqual(expected)
})

test.each<[Inputs, string]>([
  [{ timeout: '300' }, 'timeout: "300" is not a duration → give it a unit: 300s for seconds'],
  [{ timeout: '5 minutes' }, 'such as 90s, 5m or 1h30m'],
  [{ timeout: '0' }, 'timeout: "0" is too short'],
  [{ 'progress-deadline': '0s' }, 'is too short'],
  [{ 'retry-base-delay': '1ns' }, 'is too short'],
  [{ settle: 'atuo' }, 'is neither auto nor a duration → did you mean auto?'],
  [
    { mode: 'depoly' },
    '"depoly" is not deploy, plan, watch, restart, rollback, promote, abort, delete or history → did you mean deploy?',
  ],
  [{ mode: 'rolback', manifests: '', revision: '2' }, 'did you mean rollback?'],
  [{ rollback: 'on_failure' }, 'did you mean on-failure?'],
  [{ rollback: 'true' }, 'write on-failure, on-failure-or-timeout or never.'],
  [{ strict: 'yes' }, 'strict: "yes" is not true or false'],
  [{ 'max-retries': '-1' }, 'is not a whole number of 0 or more'],
  [{ 'max-retries': '1e3' }, 'is not a whole number'],
  [{ mode: 'rollback', release: 'shop', revision: '0' }, 'of 1 or more'],
  [{ namespace: 'Feature/My_Shop' }, ': feature-my-shop.'],
  [{ namespace: 'pr-' }, 'with a letter or digit at each end.'],
  [{ release: 'r'.repeat(54) }, 'at most 53'],
  [{ release: 'shop.v2', prune: 'true' }, 'release: "shop.v2" is not a valid name'],
  [{ 'image-pull-secrets': 'ok\na,b' }, 'image-pull-secrets: entry 2 is not the name of a Secret'],
  [{ context: 'a\nb' }, 'context: "a…" has several lines'],
  [{ manifests: '# none' }, 'manifests: none given'],
  [{ mode: 'rollback' }, 'release: required for a rollback'],
  [{ prune: 'true' }, 'release: required when prune is set'],
  [{ prune: 'true', mode: 'plan' }, 'release: required when prune is set'],
  [{ mode: 'plan', manifests: '', revision: '3' }, 'release: required for a rollback'],
  [{ mode: 'history', manifests: '' }, 'release: required for a history'],
  [{ revision: '3' }, 'revision: only allowed for a rollback'],
  [{ 'retry-base-delay': '2s', 'retry-max-delay': '1s' }, '2s is greater than retry-max-delay, 1s'],
  [{ strategy: 'bluegreen', promote: 'manual' }, 'did you mean blue-green?'],
  [{ mode: 'promote', manifests: '' }, 'release: required to promote a deploy'],
  [{ mode: 'reject' }, 'release: required to abort a deploy'],
  [{ ...canary, candidate: '5d41402a' }, 'candidate: not allowed for a deploy'],
  [{ strategy: 'constructor' }, 'is not rolling, canary or blue-green'],
  [{ strategy: 'canary' }, 'release: required for strategy canary'],
  [{ strategy: 'blue-green', mode: 'plan' }, 'release: required for strategy blue-green'],
  [{ promote: 'manual' }, 'promote: manual needs a candidate'],
  [{ steps: '25%' }, 'steps: only a canary has steps'],
  [{ ...canary, strategy: 'blue-green', steps: '25%' }, 'steps: only a canary has steps'],
  [{ ...canary, steps: '50%, 10%' }, 'does not rise'],
  [{ ...canary, steps: '10%, 10%' }, 'does not rise'],
  [{ ...canary, steps: '100%' }, 'has no step below 100%'],
  ...['0%', '101%', '0.1', '2.5%', '-5%', '10% 50%', 'half'].map((steps): [Inputs, string] => [
    { ...canary, steps },
    'is not a list of whole percentages from 1% to 100%',
  ]),
])('rejects %j with exactly one error', (inputs, text) => {
  expect(errorsFor(inputs)).toEqual([expect.stringContaining(text)])
})

test.each(['ghp_Hunter2', '{"auths":{"ghcr.io":{"password":"hunter2"}}}'])(
  'does not quote the credential %s when it is passed as an image pull secret name',
  (credential) => {
    expect(errorsFor({ 'image-pull-secrets': credential })).toEqual([
      expect.not.stringMatching(/hunter2/i),
    ])
  },
)

test('reports all invalid inputs at once, and quotes no credential', () => {
  const kubeconfig = 'users:\n- user: {token: hunter2}'
  const inputs = {
    manifests: '',
    timeout: '5',
    context: kubeconfig,
    kubeconfig,
    token: 'hunter2\nx',
  }
  expect(errorsFor(inputs).map((text) => text.split(':')[0])).toEqual([
    'context',
    'timeout',
    'manifests',
  ])
  expect(errorsFor(inputs).join()).not.toContain('hunter2')
})

test('any text either parses or is rejected with a short, single-line error', () => {
  const name = fc.constantFrom(...INPUTS.map(({ name }) => name))
  fc.assert(
    fc.property(
      fc.dictionary(name, fc.string({ unit: 'binary-ascii', maxLength: 200 })),
      (inputs) => {
        for (const text of errorsFor(inputs)) expect(text).toMatch(/^[a-z-]+: .{1,800}$/)
      },
    ),
    { seed: 1, numRuns: 300 },
  )
})
