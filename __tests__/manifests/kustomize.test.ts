import { join } from 'node:path'
import { expect, test } from '@jest/globals'
import { positionOf } from '../../src/manifests/position.js'
import { copiesOf, deployment, objectHeader, workspace } from './workspace.js'

/**
 * Creates a kustomization, and a PATH with only these shell scripts on it. The real programs are
 * tested in e2e/kubectl-parity.test.ts.
 */
function withPrograms(programs: Record<string, string>, files: Record<string, string> = {}) {
  const scripts = Object.entries(programs).map(([name, body]) => [
    `bin/${name}`,
    `#!/bin/sh\n${body}`,
  ])
  const project = workspace({
    'app/kustomization.yaml': '',
    ...files,
    ...Object.fromEntries(scripts),
  })
  project.context.host.env.PATH = join(project.cwd, 'bin')
  return project
}

test('uses kubectl when kustomize is not installed', async () => {
  const project = withPrograms({ kubectl: `echo "${objectHeader('$1')}"` })
  expect(await project.names('app')).toEqual(['kustomize'])
})

test('reports that kustomize or kubectl must be installed', async () => {
  expect(await withPrograms({}).problems({ manifests: ['app'] })).toMatchObject([
    { reason: 'InvalidInput', message: expect.stringContaining('neither is on PATH') },
  ])
})

test('traces fields to the base or the patch, also in a copy of the manifest', async () => {
  const built = deployment(
    'image: web:1\nenv:\n- {name: B, value: b}\n- {name: A, value: a}',
    'my-web',
  )
  const project = withPrograms(
    { kustomize: 'exec /bin/cat built.yaml' },
    {
      'built.yaml': `${objectHeader('settings', 'ConfigMap', 'v1')}---\n${built}`,
      'app/kustomization.yaml': 'resources: [web.yaml]\npatches: [path: patch.yaml]',
      'app/web.yaml': deployment('image: web:1\nenv:\n- {name: A, value: a}'),
      'app/patch.yaml': deployment('env:\n- {name: B, value: b}'),
    },
  )
  const manifests = await project.load({ manifests: ['app'], images: ['web:2'] })
  const container = ['spec', 'template', 'spec', 'containers', 0]
  for (const [generated, web] of [manifests, ...copiesOf(manifests)]) {
    const positions = [
      positionOf(generated, ['metadata', 'name']),
      positionOf(web),
      positionOf(web, [...container, 'image']),
      positionOf(web, [...container, 'env', 0, 'value']),
      positionOf(web, [...container, 'env', 1, 'value']),
    ]
    expect(positions.map(project.at)).toEqual([
      'app/kustomization.yaml',
      'app/web.yaml:1',
      'app/web.yaml:9',
      'app/patch.yaml:10',
      'app/web.yaml:11',
    ])
  }
})

test('stops a build when aborted', async () => {
  const project = withPrograms({ kustomize: 'exec /bin/sleep 600' })
  const loading = project.names('app')
  project.abort.abort(new Error('cancelled'))
  await expect(loading).rejects.toThrow('cancelled')
})
