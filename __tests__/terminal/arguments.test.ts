import { expect, test } from '@jest/globals'
import { ProblemError } from '../../src/model/problem.js'
import { parseArguments } from '../../src/terminal/arguments.js'
import { toSettings } from '../../src/terminal/settings.js'
import { VERBS } from '../../src/terminal/verbs.js'

const parse = (line: string) => toSettings(parseArguments(line.split(' ')))

function usageErrors(line: string) {
  const result = parse(line)
  const problems = result instanceof ProblemError ? result.problems : []
  return problems.map(({ message, next }) => `${message} → ${next}`)
}

test.each<[string, object]>([
  ['plan a -f b - --manifests=c -f -', { mode: 'plan', manifests: ['a', 'b', '-', 'c', '-'] }],
  ['deploy #1.yaml help -- --odd', { manifests: ['#1.yaml', 'help', '--odd'] }],
  ['-n shop --strict deploy a', { namespace: 'shop', strict: true, manifests: ['a'] }],
  ['deploy a -nshop', { namespace: 'shop' }],
  ['deploy a -n=shop', { namespace: 'shop' }],
  ['deploy a -n first --namespace last', { namespace: 'last' }],
  ['deploy a --images a:1 --images=old=b:2\nc:3', { images: ['a:1', 'old=b:2', 'c:3'] }],
  ['deploy --strict a --pod-logs=false', { strict: true, podLogs: false, manifests: ['a'] }],
  ['deploy a --rollback never --timeout=', { rollback: 'never', timeout: 3_600_000 }],
  ['rollback --release shop --revision 3', { mode: 'rollback', revision: 3 }],
  ['reject --release shop --candidate 5d41402a', { mode: 'abort', candidate: '5d41402a' }],
  ['render a -n shop --prune', { manifests: ['a'] }],
])('parses %j', (line, expected) => {
  expect(parse(line)).toMatchObject(expected)
})

test.each([
  ['depoly a', '"depoly" is not a verb → did you mean deploy?'],
  ['apply -f a', 'did you mean deploy?'],
  ['k8s/', 'begin with one of deploy, plan'],
  ['constructor', 'is not a verb'],
  ['-n shop', 'no verb given'],
  ['deploy', 'manifests: none given'],
  ['deploy a --namspace shop', '--namspace is not a flag → did you mean --namespace?'],
  ['deploy a --image a:1', 'did you mean --images?'],
  ['deploy a --dry-run', 'use the plan verb'],
  ['deploy a --no-pod-logs', 'did you mean --pod-logs=false?'],
  ['deploy a --comment always', 'only the GitHub Action'],
  ['deploy a --toString', 'see kube-rollout VERB --help'],
  ['deploy a -n', '-n has no value → write -n NAME.'],
  ['deploy a --context --prune', '--context has no value'],
  ['deploy a --release r --prune false', 'write --prune=false.'],
  ['deploy a --json=yes', '--json takes only true or false'],
  ['deploy a --strict=yes', 'is not true or false'],
  ['deploy a --max-retries -1', '"-1" is not a whole number'],
  ['rollback 3 --release shop', 'write --revision 3.'],
  ['promote 5d41402a --release shop', 'name the candidate with --candidate'],
])('rejects %j', (line, text) => {
  expect(usageErrors(line)).toEqual([expect.stringContaining(text)])
})

test('reports unknown flags and invalid values together', () => {
  expect(usageErrors('deploy a --strcit --timeout 5 -n Shop')).toHaveLength(3)
})

test.each(['--token hunter2 deploy a', '--kubecofig hunter2 deploy a', 'deploy a --tokn=hunter2'])(
  'does not print the credential in %j',
  (line) => {
    expect(usageErrors(line)).toEqual([expect.not.stringContaining('hunter2')])
  },
)

test.each([
  ['deploy --json', true],
  ['depoly -n --json', true],
  ['deploy --json --json=false', false],
])('%j enables JSON output: %s', (line, expected) => {
  expect(parseArguments(line.split(' ')).globalFlags.has('json')).toBe(expected)
})

test.each(Object.values(VERBS).flatMap(({ examples }) => examples))(
  'the example %j is valid',
  (line) => {
    expect(usageErrors(/kube-rollout (.*?)( \||$)/.exec(line)![1]!)).toEqual([])
  },
)
