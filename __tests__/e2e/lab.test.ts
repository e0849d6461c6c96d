// Tests the lab cluster itself, because other tests rely on it behaving like a real cluster.
import { expect } from '@jest/globals'
import { deployment, OIDC_USER_PREFIX, pod, RUN_FOREVER, scenario, shell } from './support/index.js'

scenario('a pod runs a real container, and becomes ready when its gate opens', async (t) => {
  const { container, ...volumes } = t.gated()
  await t.apply(
    pod({ ...volumes, container: `${shell(`echo $((6 * 7)); ${RUN_FOREVER}`)}\n${container}` }),
  )
  const status = async () => (await t.get('pod/web')).status.containerStatuses?.[0]

  await t.until(async () => (await status())?.started)
  expect((await status()).ready).toBe(false)
  t.openGate()
  await t.until(async () => (await status()).ready)

  expect(await t.kubectl('logs web')).toBe('42')
})

scenario('a missing tag causes a real image pull error', async (t) => {
  await t.apply(pod({ image: 'lab.test/app:missing' }))

  const event = await t.until(async () => {
    const { items } = await t.get('events --field-selector reason=Failed')
    return items.find(({ message }) => message.startsWith('Failed to pull image'))
  })

  expect(event.message).toContain('lab.test/app:missing: not found')
})

scenario('a ServiceAccount has only the permissions that it was granted', async (t) => {
  const kubeconfig = await t.kubeconfigFor([
    { apiGroups: [''], resources: ['pods'], verbs: ['list'] },
  ])

  expect(await t.kubectl(`--kubeconfig ${kubeconfig} get pods`)).toBe('')
  await expect(t.kubectl(`--kubeconfig ${kubeconfig} get secrets`)).rejects.toThrow('Forbidden')
})

scenario(
  'the API server accepts an OIDC token only if it is unexpired and for its audience',
  async (t) => {
    const whoAmI = (claims) => {
      const token = t.oidcToken({ subject: 'repo:lab/app', ...claims })
      const kubeconfig = t.kubeconfig({ user: { token } })
      return t.kubectl(`--kubeconfig ${kubeconfig} auth whoami -o jsonpath={..username}`)
    }

    expect(await whoAmI({})).toBe(`${OIDC_USER_PREFIX}repo:lab/app`)
    await expect(whoAmI({ audience: 'another' })).rejects.toThrow('Unauthorized')
    await expect(whoAmI({ lifetimeSeconds: -1 })).rejects.toThrow('Unauthorized')
  },
)

scenario('the virtual node makes pods ready without running them', async (t) => {
  await t.apply(deployment({ image: 'lab.test/app:missing', pod: 'nodeName: virtual' }))

  expect(await t.kubectl('rollout status deployment/web')).toContain('successfully rolled out')
})
