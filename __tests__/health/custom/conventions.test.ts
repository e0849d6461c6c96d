import { expect, test } from '@jest/globals'
import { assessCustomResource } from '../../../src/health/custom/assess.js'
import { conditions, stateOrTerminal, customResource } from './fixtures.js'

test.each([
  ['Ready=True', 'Ready'],
  ['Ready=true', 'Ready'],
  ['Ready=False', 'Progressing'],
  ['Ready=False/Provisioning', 'Progressing'],
  ['Ready=False/SecretNotFound', 'Progressing'],
  ['Ready=False/RetryingAfterError', 'Progressing'],
  ['Ready=False/FailoverStarted', 'Progressing'],
  ['Ready=False/UnhealthyReplicas', 'Progressing'],
  ['Ready=Unknown/InternalError', 'Progressing'],
  ['Ready=False/ProvisioningFailed', 'Failed'],
  ['Ready=False/Hibernated', 'Suspended'],
  ['Ready=False Stalled=True', 'Terminal'],
  ['Ready=True Paused=True', 'Suspended'],
  ['Ready=True Reconciling=True', 'Progressing'],
  ['Ready=True Synced=False/ReconcileError', 'Failed'],
  ['Ready=True BackupFailed=True Active=False ScalingLimited=True', 'Ready'],
  ['Ready=False Ready=True', 'Ready'],
  ['Available=True Degraded=True', 'Failed'],
  ['Available=True Degraded=True Progressing=True', 'Progressing'],
  ['Available=True Progressing=True/NewReplicaSetAvailable', 'Ready'],
  ['Available=True Progressing=False/ProgressDeadlineExceeded', 'Failed'],
  ['NotReady=True/Creating', 'Progressing'],
  ['NotReady=True/InvalidResourceException', 'Failed'],
  ['Accepted=False', 'Failed'],
  ['Accepted=False/Pending', 'Progressing'],
  ['StorageReady=True NetworkReady=False', 'Progressing'],
  ['StorageReady=True NetworkReady=True', 'Ready'],
  ['Published=False/ZoneLocked', 'Progressing'],
  ['Drifted=False/NoDrift', 'Unverified'],
  ['ServiceCreated=True', 'Unverified'],
  ['SpecError=False', 'Unverified'],
])('conditions %s: %s', (list, expected) => {
  expect(
    stateOrTerminal(assessCustomResource(customResource(conditions(...list.split(' '))))),
  ).toBe(expected)
})

test.each([
  ['Running', 'Ready'],
  ['Cluster in healthy state', 'Ready'],
  ['Completed without errors', 'Ready'],
  ['NotReady', 'Progressing'],
  ['PartiallyReady', 'Progressing'],
  ['UPGRADE_PENDING', 'Progressing'],
  ['Setting up the primary', 'Progressing'],
  ['Failing over', 'Progressing'],
  ['Waiting for pods to be ready', 'Progressing'],
  ['Failed', 'Failed'],
  ['ConfigError', 'Failed'],
  ['paused', 'Suspended'],
  ['Listening', 'Unverified'],
  ['Purple', 'Unverified'],
])('phase %s: %s', (phase, expected) => {
  expect(stateOrTerminal(assessCustomResource(customResource({ phase })))).toBe(expected)
})

test.each<[string, unknown, string]>([
  ['no status', undefined, 'Unverified'],
  ['an empty status', {}, 'Unverified'],
  ['a status with no health fields', { url: 'x', observedGeneration: 2 }, 'Unverified'],
  ['a status that is a string', 'Pending', 'Progressing'],
  ['severity Error', conditions(['Ready=False', { severity: 'Error' }]), 'Failed'],
  [
    'severity Warning',
    conditions(['Ready=False/PullFailed', { severity: 'Warning' }]),
    'Progressing',
  ],
  ['a failure in the message', conditions(['Ready=False', { message: 'cannot parse' }]), 'Failed'],
  [
    'a dependency that does not exist yet',
    conditions(['Synced=False/Error', { message: 'VPC not yet there' }]),
    'Progressing',
  ],
  ['conditions in a map keyed by type', { conditions: { ready: { status: true } } }, 'Ready'],
  [
    'nested conditions',
    { zones: [conditions('Ready=True'), conditions('Ready=False')] },
    'Progressing',
  ],
  [
    'a failure with a completion time',
    { phase: 'Failed', completionTime: '2025-01-01T00:00:00Z' },
    'Terminal',
  ],
  ['failureReason', { failureReason: 'CreateError', ...conditions('Ready=True') }, 'Terminal'],
  ['a state in a prefixed field', { updateStatus: 'failed' }, 'Failed'],
  [
    'a failed secondary state on a ready object',
    { phase: 'Ready', backupState: 'Failed', sync: { state: 'Error' } },
    'Ready',
  ],
  ['a past state', { lastState: 'Failed', lastRun: { phase: 'Failed' } }, 'Unverified'],
  ['a nested state', { application: { state: 'FAILED' } }, 'Failed'],
  ['a boolean ready field', { readyToUse: false }, 'Progressing'],
  ['an error', { readyToUse: false, error: { message: 'no such class' } }, 'Failed'],
  ['an old error', { readyToUse: true, error: { message: 'no such class' } }, 'Ready'],
  ['nested counts', { racks: { a: { members: 3, readyMembers: 1 } } }, 'Progressing'],
])('%s', (_, status, expected) => {
  expect(stateOrTerminal(assessCustomResource(customResource(status)))).toBe(expected)
})

test.each([
  [{ readyReplicas: 3 }, 'Ready', '3 of 3 ready'],
  [{ readyReplicas: 2, ...conditions('Available=True') }, 'Progressing', '2 of 3 ready'],
  [{ updatedReplicas: 3 }, 'Progressing', '0 of 3 ready'],
  [{ readyReplicas: 3, updatedReplicas: 1 }, 'Progressing', '1 of 3 updated'],
  [
    { replicas: 4, readyReplicas: 3, updatedReplicas: 3 },
    'Progressing',
    '3 of 3 updated, 1 old still running',
  ],
  [{ replicas: 3 }, 'Unverified', 'its status does not say whether it is ready'],
])('counts %j', (status, state, message) => {
  expect(assessCustomResource(customResource(status, { replicas: 3 }))).toMatchObject({
    state,
    message,
  })
})

test('Running means Progressing for a kind that runs to completion', () => {
  expect(
    assessCustomResource(customResource({ phase: 'Running' }, {}, 'TestRun.example.test')).state,
  ).toBe('Progressing')
})

test('a pause in the spec takes precedence over a non-terminal failure', () => {
  expect(assessCustomResource(customResource({ phase: 'Error' }, { suspend: true })).state).toBe(
    'Suspended',
  )
})

test.each([
  [
    { failureReason: 'CreateError', failureMessage: 'no such\r\n size' },
    'CreateError: no such size',
  ],
  [conditions(['Ready=False/Creating', { message: 'disks' }]), 'Ready=False (Creating): disks'],
  [{ state: 'Error', message: 'bad licence' }, 'state Error: bad licence'],
])("quotes the operator's message: %j", (status, message) => {
  expect(assessCustomResource(customResource(status)).message).toBe(message)
})
