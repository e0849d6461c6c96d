// Runs the engine in this process with a strategy of the test's own, against the real cluster.
import { expect } from '@jest/globals'
import { connect } from '../../src/cluster/access/connect.js'
import { Client } from '../../src/cluster/client.js'
import { withDeadline } from '../../src/engine/context.js'
import { deploy } from '../../src/engine/deploy.js'
import { EventStream } from '../../src/events/event-stream.js'
import { phaseOf, type RunResult } from '../../src/events/result.js'
import { loadManifests } from '../../src/manifests/load.js'
import { systemClock as clock } from '../../src/model/clock.js'
import { type Change, isKind } from '../../src/plan/plan.js'
import { systemRandom as random } from '../../src/model/random.js'
import { resolveObjects } from '../../src/planner/resolve.js'
import { parseSettings } from '../../src/settings/parse.js'
import { type DeployStrategy, rollingStrategy } from '../../src/strategy/rolling.js'
import {
  app,
  configMap,
  deployment,
  jsonDocument,
  MISSING_IMAGE,
  scenario,
  type TestContext,
} from './support/index.js'

async function deployWith(
  t: TestContext,
  manifest: string,
  strategy: DeployStrategy,
): Promise<RunResult> {
  const { namespace } = t
  const inputs: Record<string, string> = {
    manifests: t.write('app.yaml', manifest),
    kubeconfig: t.lab.kubeconfig,
    timeout: '60s',
  }
  const settings = parseSettings((name) => inputs[name] ?? '')
  const { reporter, result } = new EventStream(clock)
  const host = { cwd: t.workspace, env: {} }
  const runtime = {
    host,
    clock,
    random,
    reporter,
    result,
    signal: new AbortController().signal,
    provenance: {},
  }

  const connection = await connect(settings, runtime)
  t.defer(() => connection.close())
  const client = new Client(connection, { policy: settings, clock, random, reporter })
  await withDeadline(
    { ...runtime, settings, client, namespace },
    clock.now() + settings.timeout,
    async (context) => {
      const { manifests } = await loadManifests(settings, context)
      const objects = await resolveObjects(context, manifests)
      await deploy(context, { objects, members: objects, strategy })
    },
  )
  return result
}

/** Writes the ConfigMap with other data first, and then deploys as usual. */
const writingConfigTwice: DeployStrategy = (plan, options) => {
  const changes = Object.values(plan.changes)
    .filter((change) => isKind(change, 'ConfigMap'))
    .map((change): Change => ({
      ...change,
      desired: { ...change.desired, data: { temporary: 'yes' } },
      action: change.before ? 'Configured' : 'Created',
      needsWrite: true,
    }))
  return [{ type: 'apply', changes }, ...rollingStrategy(plan, options)]
}

const actionsOf = ({ objects }: RunResult) => [...objects.values()].map(({ action }) => action)

scenario('a rollback restores an object that was written twice to its first state', async (t) => {
  await t.given(configMap({ v: '1', removed: 'no' }) + app(1))

  const result = await deployWith(
    t,
    configMap({ v: '2', added: 'yes' }) + deployment(MISSING_IMAGE),
    writingConfigTwice,
  )

  expect(result.rollback?.result).toBe('Succeeded')
  expect((await t.get('configmap/settings')).data).toEqual({ v: '1', removed: 'no' })
})

scenario('an object ends as in its manifest, even if that was unchanged in the plan', async (t) => {
  await t.given(configMap({ v: '1' }))

  const result = await deployWith(t, configMap({ v: '1' }), writingConfigTwice)

  expect(phaseOf(result)).toBe('Completed')
  expect((await t.get('configmap/settings')).data).toEqual({ v: '1' })
})

scenario('an object that is created and then updated is reported as created', async (t) => {
  const result = await deployWith(t, configMap({ v: '1' }), writingConfigTwice)

  expect(actionsOf(result)).toEqual(['Created'])
  expect((await t.get('configmap/settings')).data).toEqual({ v: '1' })
})

scenario('a plan still deploys after a round trip through JSON', async (t) => {
  await t.given(configMap({ v: '1' }) + app(1))

  const result = await deployWith(t, configMap({ v: '2' }) + app(2), (plan, options) => {
    const copy = JSON.parse(JSON.stringify(plan))
    expect(copy).toEqual(plan)
    return rollingStrategy(copy, options)
  })

  expect([phaseOf(result), ...actionsOf(result)]).toEqual(['Completed', 'Configured', 'Configured'])
})

scenario('each write of an object whose dry run was deferred sends its own body', async (t) => {
  const namespace = `${t.namespace}-new`
  t.defer(() => t.kubectl(`delete namespace ${namespace} --wait=false`))
  const manifest =
    jsonDocument({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }) +
    jsonDocument({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'settings', namespace },
      data: { v: '1' },
    })

  // The first write makes the ConfigMap immutable, so the second fails only if the first was sent.
  const result = await deployWith(t, manifest, (plan) => {
    const [namespaceChange, config] = Object.values(plan.changes)
    const immutable = {
      ...config,
      desired: { ...config.desired, immutable: true, data: { v: 'first' } },
    }
    return [namespaceChange, immutable, config].map((change) => ({
      type: 'apply',
      changes: [change],
    }))
  })

  expect(result.errors.map(({ problem }) => problem.reason)).toEqual(['ImmutableField'])
  expect((await t.get(`configmap/settings -n ${namespace}`)).data).toEqual({ v: 'first' })
})
