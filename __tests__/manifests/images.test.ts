import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import {
  validateImageReference,
  parseImageReference,
} from '../../src/manifests/images/reference.js'
import { findContainerImages } from '../../src/model/containers.js'
import { findImagesToKeep } from '../../src/manifests/images/keep.js'
import { setImages } from '../../src/manifests/images/overrides.js'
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
    expect(setImages(pods, [`${a}=${b}:new`, `${b}=${a}:new`]).problems).toEqual([])
    expect(imagesOf(pods)).toEqual([`${b}:new`, `${a}:new`, formatReference(other, version)])
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})

const podWith = (...images: string[]) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'a' },
  spec: { containers: images.map((image) => ({ name: image.replace(/.*\/|[:@].*/g, ''), image })) },
})
const MONOREPO = ['r.io/acme/web:1', `r.io/acme/jobs/mail@${DIGEST}`, 'r.io/acme-ops/proxy:1']

test.each([
  [['r.io/acme/*:2'], ['r.io/acme/web:2', 'r.io/acme/jobs/mail:2', 'r.io/acme-ops/proxy:1']],
  [
    ['r.io/*:2', 'r.io/acme/web:4', 'r.io/acme/*:3'],
    ['r.io/acme/web:4', 'r.io/acme/jobs/mail:3', 'r.io/acme-ops/proxy:2'],
  ],
  [['r.io/acme/*=b.io/*:2'], ['b.io/web:2', 'b.io/jobs/mail:2', 'r.io/acme-ops/proxy:1']],
])('the prefixes %j give %j', (entries, expected) => {
  const pods = [podWith(...MONOREPO)]
  expect(setImages(pods, entries).problems).toEqual([])
  expect(imagesOf(pods)).toEqual(expected)
})

test.each([
  ['acme/*:2', ['acme/web:2', 'nginx:1']],
  ['docker.io/*:2', ['docker.io/acme/web:2', 'docker.io/library/nginx:2']],
])('the prefix %s matches images on Docker Hub', (entry, expected) => {
  const pods = [podWith('acme/web:1', 'nginx:1')]
  expect(setImages(pods, [entry]).problems).toEqual([])
  expect(imagesOf(pods)).toEqual(expected)
})

test.each([
  ['*:2', 'use * only for'],
  ['r.io/acme/w*:2', 'use * only for'],
  ['r.io/*/*:2', 'use * only for'],
  ['r.io/acme/*=b.io/web:2', 'use * only for'],
  ['r.io/acme/web=b.io/*:2', 'use * only for'],
  [`r.io/acme/*@${DIGEST}`, 'use a tag with *'],
  ['r.io/acme/*', 'add a :tag'],
  ['r.io/acme/*:', 'is empty'],
  ['r.io/acm/*:2', 'use the start of a repository'],
])('rejects the prefix %s', (entry, next) => {
  const pods = [podWith(...MONOREPO)]
  expect(setImages(pods, [entry]).problems).toMatchObject([{ next: expect.stringContaining(next) }])
  expect(imagesOf(pods)).toEqual(MONOREPO)
})

test.each([
  ['another tag', ['r.io/web:7', 'r.io/cart:7'], ['r.io/cart:7']],
  ['a digest, and another order', [`r.io/cart@${DIGEST}`, 'r.io/web:7'], [`r.io/cart@${DIGEST}`]],
  ['the same tag', ['r.io/web:7', 'r.io/cart:1'], []],
  ['another repository', ['r.io/web:7', 'old.io/cart:7'], []],
  ['no such container', ['r.io/web:7'], []],
])('keep-images, where the live container that is not named has %s', async (_, live, kept) => {
  const project = workspace(JSON.stringify(podWith('r.io/web:1', 'r.io/cart:1')))
  const [manifest] = await project.load({ images: ['r.io/web:1'], keepImages: true })
  expect(findImagesToKeep(manifest, podWith(...live))).toEqual(
    kept.map((image) => ({ path: ['spec', 'containers', 1, 'image'], container: 'cart', image })),
  )
})
