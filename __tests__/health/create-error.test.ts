import { expect, test } from '@jest/globals'
import { diagnoseCreateError } from '../../src/health/findings/create-error.js'

const diagnose = (error: string) => diagnoseCreateError('app', 'CreateContainerError', error)

test.each([
  'container create failed: chdir to cwd ("/srv") set in config.json failed: permission denied',
  'container create failed: chdir to `/timeout`: No such file or directory',
  'container create failed: error mounting "/a" to rootfs at "/etc/app": not a directory',
  'failed to create containerd container: mount callback failed on /tmp/mount1: no users found',
  'failed to generate container spec: cannot load seccomp profile "/a.json": no such file or directory',
  'failed to create containerd container: exec: "apparmor_parser": executable file not found in $PATH',
  'unable to find user snapshot: no matching entries in passwd file',
  'Error response from daemon: Minimum memory limit allowed is 6MB',
])('%s fails after the grace period', (error) => {
  expect(diagnose(error)).toMatchObject({
    severity: 'recoverable',
    reason: 'ContainerCannotStart',
    detail: error,
  })
})

test.each([
  'container create failed: exec: "serve": executable file not found in $PATH',
  'container create failed: executable file `serve` not found in $PATH: No such file or directory',
  'container create failed: open executable: Operation not permitted',
  'failed to generate spec: no command specified',
  'Error response from daemon: No command specified',
])('%s fails immediately', (error) => {
  expect(diagnose(error)).toMatchObject({ severity: 'permanent', reason: 'ContainerCannotStart' })
})

test.each([
  'context deadline exceeded',
  'failed to reserve container name "app_web_0": name "app_web_0" is reserved for "ab12"',
  'Kubelet may be retrying requests that are timing out in CRI-O due to system load',
  'error reserving ctr name k8s_app_web_0 for id ab12: name is reserved',
  'Error response from daemon: Conflict. The container name "/k8s_app" is already in use by container "ab12"',
  'rpc error: code = Unavailable desc = error reading from server: EOF',
  'failed to create containerd container: mkdir /var/lib/containerd/a: no space left on device',
  'container create failed: fork: Resource temporarily unavailable',
  'failed to generate spec: failed to stat "/var/lib/kubelet/a": transport endpoint is not connected',
  'failed to get image from containerd "sha256:ab12": image "lab.test/app:1": not found',
  'failed to get sandbox container task: no running task found: task ab12 not found',
  'sandbox container "ab12" is not running',
  'image not known',
])('%s is transient', (error) => {
  expect(diagnose(error)).toMatchObject({ severity: 'transient', detail: error })
})

test.each([
  ['services have not yet been read at least once, cannot construct envvars', 'transient'],
  ['context deadline exceeded', 'transient'],
  ['container has runAsNonRoot and image has non-numeric user (timeout)', 'recoverable'],
])('the configuration error %s is %s', (error, severity) => {
  expect(diagnoseCreateError('app', 'CreateContainerConfigError', error)?.severity).toBe(severity)
})
