// `npm run bench:requests` counts the requests that fail while each tool and strategy deploys a
// healthy or a broken version. See docs/performance.md.
import { setTimeout as sleep } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { mapInLanes } from '../lanes.mjs'
import { useLab } from '../start.mjs'
import { ERROR_RATE_CHECK, WORK_CHECK } from '../traffic/checks.mjs'
import { STRATEGIES, withLiveApp } from '../traffic/live-app.mjs'
import { sendRequests } from '../traffic/requests.mjs'
import { TOOLS } from './deploy-tools.mjs'
import { namesOrExit } from './flags.mjs'

const REPLICAS = 4
const REQUESTS_PER_SECOND = 10
/** Longer than the app's preStop hook, so that the count includes the last old pod's exit. */
const SECONDS_AFTER_EXIT = 10
const CHECKED = { checks: WORK_CHECK + ERROR_RATE_CHECK, hold: '20s' }
const VERSIONS = {
  healthy: { errorPercent: 0 },
  broken: { errorPercent: 100 },
  flaky: { errorPercent: 10 },
}

// Each `deploy` returns the result that its tool reports.
const otherTool = (name) => ({
  via: 'service',
  async deploy(app) {
    await TOOLS[name]({ ...app, kubeconfig: app.lab.kubeconfig })
    return 'Completed'
  },
})
const kubeRollout = ({ via, inputs }) => ({
  via,
  async deploy(app, { isFirst }) {
    const { outputs } = await app.start(isFirst ? {} : { ...CHECKED, ...inputs }).done
    return outputs['failure-reason'] || outputs.phase
  },
})
const DEPLOYERS = {
  kubectl: otherTool('kubectl'),
  helm: otherTool('helm'),
  rolling: kubeRollout({ via: 'service' }),
  ...Object.fromEntries(Object.entries(STRATEGIES).map(([name, how]) => [name, kubeRollout(how)])),
}

function measure(lab, { tool, version }) {
  const { via, deploy } = DEPLOYERS[tool]
  return withLiveApp(lab, via, async (app) => {
    app.write({ replicas: REPLICAS, version: '1' })
    const first = await deploy(app, { isFirst: true })
    if (first !== 'Completed') throw new Error(`The first deploy with ${tool} ended as ${first}.`)
    app.write({ replicas: REPLICAS, version: '2', ...VERSIONS[version] })

    const requests = await sendRequests(lab, app.namespace, { via, perSecond: REQUESTS_PER_SECOND })
    const started = performance.now()
    const result = await deploy(app, { isFirst: false })
    const seconds = Math.round((performance.now() - started) / 1000)
    await sleep((SECONDS_AFTER_EXIT - 1) * 1000)
    const lastAnswers = await requests.next(REQUESTS_PER_SECOND)
    await requests.stop()

    const failed = requests.failures().length
    const sent = requests.answers.length
    const liveVersion = [...new Set(lastAnswers.map((answer) => answer.version))].join(', ')
    console.log(
      `${tool}, ${version}: ${result} in ${seconds} s. ${failed} of ${sent} requests failed. Live: ${liveVersion}.`,
    )
    return { tool, version, result, seconds, sent, failed, 'live version': liveVersion }
  })
}

const { values: flags } = parseArgs({
  options: {
    tools: { type: 'string', default: Object.keys(DEPLOYERS).join() },
    versions: { type: 'string', default: Object.keys(VERSIONS).join() },
    lanes: { type: 'string', default: '2' },
  },
})
const versions = namesOrExit(VERSIONS, flags.versions, '--versions')
const cases = namesOrExit(DEPLOYERS, flags.tools, '--tools').flatMap((tool) =>
  versions.map((version) => ({ tool, version })),
)

const lab = await useLab()
try {
  console.table(await mapInLanes(cases, Number(flags.lanes), (one) => measure(lab, one)))
} finally {
  await lab.stop()
}
