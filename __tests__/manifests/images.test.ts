import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { validateImageReference, parseImageReference } from '../../src/manifests/image-reference.js'
import { findContainerImages } from '../../src/manifests/containers.js'
import { setImages } from '../../src/manifests/overrides.js'
import { deployment, objectHeader, workspace } from './workspace.js'

const DIGEST = `sha256:${'a'.repeat(64)}`
const imagesOf = (objects) => objects.flatMap(findContainerImages).map(({ image }) => image)

test.each([
  ['web', 'web:2', 'web:2'],
  ['host:5000/web', 'host:5000/web:2', 'host:5000/web:2'],
  [`web:1@${DIGEST}`, 'web:2', 'web:2'],
  ['web:1', `web@${DIGEST}`, `web@${DIGEST}`],
  ['docker.io/library/nginx:1', 'nginx:2', 'nginx:2'],
  ['IMAGE', 'IMAGE=ghcr.io/acme/web:2', 'ghcr.io/acme/web:2'],
  ['web:{{ tag }}', 'web:2', 'web:2'],
])('%s with the entry %s becomes %s', async (oldImage, entry, image) => {
  const objects = await workspace(deployment(`image: ${oldImage}`)).objects({ images: [entry] })
  expect(imagesOf(objects)).toEqual([image])
})

test.each([
  [['ghcr.io/acme/web'], 'add a :tag'],
  [['ghcr.io/acme/web:'], 'is empty'],
  [['ghcr.io/Acme/web:2'], 'lower case'],
  [['ghcr.io/acme/web:a+b'], 'a tag of up to 128'],
  [['ghcr.io/acme/web@sha256:abc'], '64 hexadecimal'],
  [['ghcr.io/acme/web:feature/x'], 'a tag of up to 128'],
  [['web:2'], '"ghcr.io/acme/web=web:2"'],
  [['ghcr.io/acme/we:2'], '(ghcr.io/acme/web)'],
  [['ghcr.io/acme/web:2', 'ghcr.io/acme/web:3'], 'keep one'],
])('rejects the images %j', async (images, next) => {
  const project = workspace(deployment('image: ghcr.io/acme/web:1'))
  expect(await project.problems({ images })).toMatchObject([
    {
      reason: 'InvalidInput',
      message: expect.stringContaining(`"${images.at(-1)}"`),
      next: expect.stringContaining(next),
    },
  ])
})

const POD_SPEC =
  '{initContainers: [{name: i, image: web}], containers: [{image: web}], imagePullSecrets: [name: a]}'

test.each([
  ['v1', 'Pod', POD_SPEC],
  ['batch/v1', 'CronJob', `{jobTemplate: {spec: {template: {spec: ${POD_SPEC}}}}}`],
  ['argoproj.io/v1alpha1', 'Rollout', `{template: {spec: ${POD_SPEC}}}`],
  ['serving.knative.dev/v1', 'Service', `{template: {spec: ${POD_SPEC}}}`],
  ['ray.io/v1', 'RayCluster', `{workerGroupSpecs: [template: {spec: ${POD_SPEC}}]}`],
])('sets images and pull secrets in a %s %s', async (apiVersion, kind, spec) => {
  const project = workspace(`${objectHeader('a', kind, apiVersion)}spec: ${spec}`)
  const objects = await project.objects({ images: ['web:2'], imagePullSecrets: ['b', 'a', 'b'] })
  expect(imagesOf(objects)).toEqual(['web:2', 'web:2'])
  expect(JSON.stringify(objects)).toContain('"imagePullSecrets":[{"name":"a"},{"name":"b"}]')
})

test('does not change the pod patterns in an admission policy', async () => {
  const project = workspace(
    `${objectHeader('a', 'Policy', 'kyverno.io/v1')}spec: {pattern: {spec: ${POD_SPEC}}}`,
  )
  expect(await project.objects({ imagePullSecrets: ['b'] })).toEqual(await project.objects())
})

test('does not change a value that shares a YAML anchor with a container', async () => {
  const project = workspace(
    `${objectHeader('a', 'Pod', 'v1')}note: &c {image: web}\nspec: {containers: [*c]}`,
  )
  expect(await project.objects({ images: ['web:2'] })).toMatchObject([{ note: { image: 'web' } }])
})

const repositories = fc
  .tuple(
    fc.constantFrom('', 'ghcr.io/', 'localhost/', 'localhost:5000/', 'a.b:443/', '[::1]:5000/'),
    fc.array(fc.stringMatching(/^[ab1]{1,2}((\.|_|__|-)[ab])?$/), { minLength: 1, maxLength: 3 }),
  )
  .map(([host, path]) => host + path.join('/'))
const versions = fc.oneof(
  fc.record({ tag: fc.stringMatching(/^\w[\w.-]{0,20}$/) }),
  fc.record(
    { tag: fc.constant('5000'), digest: fc.constant(DIGEST) },
    { requiredKeys: ['digest'] },
  ),
)
const formatReference = (repository, { tag, digest }) =>
  repository + (tag ? `:${tag}` : '') + (digest ? `@${digest}` : '')

test('any valid reference splits into its parts, and is accepted', () => {
  const property = fc.property(repositories, versions, (repository, version) => {
    const reference = parseImageReference(formatReference(repository, version))
    expect(reference).toEqual({ repository, ...version })
    expect(validateImageReference(reference)).toBeUndefined()
  })
  fc.assert(property, { seed: 1, numRuns: 500 })
})

test('two entries can swap repositories without changing any other image', () => {
  const threeRepositories = fc.uniqueArray(repositories, { minLength: 3, maxLength: 3 })
  const property = fc.property(threeRepositories, versions, ([a, b, other], version) => {
    const containers = [a, b, other].map((repository) => ({
      image: formatReference(repository, version),
    }))
    const pods = [{ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' }, spec: { containers } }]
    expect(setImages(pods, [`${a}=${b}:new`, `${b}=${a}:new`])).toEqual([])
    expect(imagesOf(pods)).toEqual([`${b}:new`, `${a}:new`, formatReference(other, version)])
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})
