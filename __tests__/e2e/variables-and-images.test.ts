// The inputs that need the cluster to complete a manifest: `vars` and `keep-images`.
import { expect } from '@jest/globals'
import {
  actionsOf,
  apiGet,
  liveImage,
  liveSpec,
  RELEASE,
  scenario,
  secret,
  virtualDeployment,
  widgetCrd,
} from './support/index.js'

scenario("a variable gets the type of its field's schema", async (t) => {
  const { definition } = widgetCrd(t)
  const spec = { type: 'object', properties: { commit: { type: 'string' } } }
  const typed = definition.replace(
    '"x-kubernetes-preserve',
    `"properties":${JSON.stringify({ spec })},$&`,
  )
  const widget = `---
apiVersion: ${t.namespace}.lab.test/v1
kind: Widget
metadata: {name: w, annotations: {kube-rollout/wait: "false"}}
spec:
  commit: \${N}
`
  const web = virtualDeployment({
    spec: 'replicas: ${N}\nrevisionHistoryLimit: "${N}"',
    container: 'workingDir: ${N}\nenv: [{name: KEY, value: "${KEY}"}]',
  })
  const manifest = typed + widget + web + secret({ url: 'key ${KEY}' })
  const inputs = { vars: 'N=2\nKEY=correct-horse' }

  const plan = await t.given(manifest, { ...inputs, mode: 'plan' })
  expect(plan.summary).toContain('replicas: 2')
  expect(plan.log + plan.summary).not.toContain('correct-horse')

  await t.given(manifest, inputs)
  expect(await liveSpec(t)).toMatchObject({
    replicas: 2,
    revisionHistoryLimit: 2,
    template: { spec: { containers: [{ workingDir: '2' }] } },
  })
  expect(await t.get(`widgets.${t.namespace}.lab.test/w`)).toMatchObject({ spec: { commit: '2' } })
  expect(atob((await apiGet(t, 'secrets/keys')).data.url)).toBe('key correct-horse')
})

scenario('keep-images leaves the other services alone, and revisions store them', async (t) => {
  const manifest =
    virtualDeployment({ image: 'lab.test/web:0' }) +
    virtualDeployment({ name: 'cart', image: 'lab.test/cart:0' })
  const inputs = { ...RELEASE, 'keep-images': 'true' }
  const liveImages = () => Promise.all([liveImage(t), liveImage(t, 'deployment/cart')])
  await t.given(manifest, { ...inputs, images: 'lab.test/*:1' })

  const web = await t.given(manifest, { ...inputs, images: 'lab.test/web:2' })
  expect(actionsOf(web)).toEqual({ 'Deployment/web': 'Configured', 'Deployment/cart': 'Unchanged' })
  expect(web.log).toContain('keeps its live image, lab.test/cart:1')

  await t.given(manifest, { ...inputs, images: 'lab.test/cart:3' })
  expect(await liveImages()).toEqual(['lab.test/web:2', 'lab.test/cart:3'])

  await t.given(undefined, { ...inputs, mode: 'rollback' })
  expect(await liveImages()).toEqual(['lab.test/web:2', 'lab.test/cart:1'])
})
