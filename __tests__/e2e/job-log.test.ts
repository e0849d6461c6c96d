import { expect } from '@jest/globals'
import { job, scenario, secret, shell } from './support/index.js'

const PASSWORD = 'correct-horse-battery'
const FROM_SECRET = 'envFrom: [{secretRef: {name: keys}}]'

scenario(
  "a Job's log is shown as it runs, redacted, and only by the deploy that runs it",
  async (t) => {
    await t.apply(secret({ PASSWORD }))
    const script =
      'echo using $PASSWORD; until test -e /gate/open; do sleep 0.2; done; printf ::error::finished'
    const manifest = job(t.gated(`${shell(script)}\n${FROM_SECRET}`))

    const running = t.start(manifest)
    await t.until(() => running.log().includes('Job/migrate | using ***'))
    t.openGate()
    const run = await running.done

    expect(run.stdout).toMatch(/migrate \| ::error::finished\n[^]*migrate: complete/)
    expect(run.stdout.match(/\| using/g)).toHaveLength(1)
    expect(run.stdout).not.toContain(PASSWORD)
    expect(run.annotations).toEqual([])
    expect((await t.given(manifest)).stdout).not.toContain('| using')
  },
)

scenario("a Job's log is not shown with pod-logs off, or if it cannot be redacted", async (t) => {
  await t.apply(secret({ PASSWORD }))
  const printing = (name: string) =>
    job({ name, container: `${shell('echo using $PASSWORD')}\n${FROM_SECRET}` })
  const kubeconfig = await t.kubeconfigFor([
    { apiGroups: ['', 'batch'], resources: ['jobs', 'pods', 'pods/log', 'events'], verbs: ['*'] },
  ])

  const off = await t.given(printing('quiet'), { 'pod-logs': 'false' })
  const unredactable = await t.given(printing('unredactable'), {}, { kubeconfig })

  expect(off.stdout + unredactable.stdout).not.toContain('using')
  expect(unredactable.stdout).toContain('its log is not shown')
  expect(unredactable.outputs['warning-count']).toBe('0')
})
