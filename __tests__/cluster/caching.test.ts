import { expect, test } from '@jest/globals'
import { createBatchReader } from '../../src/cluster/batch-reader.js'
import { Discovery } from '../../src/cluster/discovery.js'
import { DEPLOYMENTS } from '../../src/cluster/resource.js'
import { connectTo } from './canned-server.js'

const setUp = (body: object) => connectTo({ body: JSON.stringify(body) })

test('discovery requests each API version once, even for concurrent lookups', async () => {
  const { api, urls } = await setUp({ resources: [{ name: 'widgets', kind: 'Widget' }] })
  const discovery = new Discovery(api)

  const found = await Promise.all([
    discovery.find('lab.test/v1', 'Widget'),
    discovery.find('lab.test/v1', 'Gadget'),
    discovery.find('lab.test/v2', 'Widget'),
  ])

  expect(found.map((resource) => resource?.plural)).toEqual(['widgets', undefined, 'widgets'])
  expect(urls.sort()).toEqual(['/apis/lab.test/v1', '/apis/lab.test/v2'])
})

test('the batch reader lists each kind once per namespace', async () => {
  const { api, urls } = await setUp({
    kind: 'DeploymentList',
    metadata: {},
    items: [{ metadata: { name: 'a' } }],
  })
  const refs = ['blog', 'shop'].flatMap((namespace) =>
    ['a', 'b', 'c', 'd'].map((name) => ({ resource: DEPLOYMENTS, namespace, name })),
  )

  const objects = await Promise.all(refs.map(createBatchReader(api, refs)))

  expect(objects.flatMap((object) => object?.metadata.name ?? [])).toEqual(['a', 'a'])
  expect(urls.sort()).toEqual([
    '/apis/apps/v1/namespaces/blog/deployments?limit=8',
    '/apis/apps/v1/namespaces/shop/deployments?limit=8',
  ])
})
