// A steady stream of requests to the web app, as its users would send them.
import { callApi } from '../lab.mjs'
import { GATEWAY_PORT, NODE_IP } from '../network.mjs'
import { until } from '../until.mjs'
import { getInLab } from './connect.mjs'
import { gatewayHost, WORK_PATH } from './web-app.mjs'

const MAX_SECONDS = 600

/**
 * @typedef {object} RequestOptions
 * @property {'service' | 'gateway'} [via] The Service's ClusterIP, or an Ingress or HTTPRoute.
 * @property {string} [name] The app's name.
 * @property {number} [perSecond]
 */

/**
 * @typedef {object} Answer
 * @property {number} sentAt The value of `performance.now()` when the request was sent.
 * @property {number} status 599 if the connection failed.
 * @property {string} [version] Set, like `colour` and `pod`, if the app itself answered.
 * @property {string} [colour]
 * @property {string} [pod]
 * @property {string} [error] What came back, if the app itself did not answer.
 */

/**
 * Waits until the app answers, then sends requests until `stop` is called, for at most ten minutes.
 * A request is sent on schedule whether or not the earlier ones have been answered, and is never
 * retried.
 * @param {{ folder: string }} lab
 * @param {string} namespace
 * @param {RequestOptions} [options]
 */
export async function sendRequests(lab, namespace, options = {}) {
  const { via = 'service', name = 'web', perSecond = 10 } = options
  const target = { path: WORK_PATH, ...(await findTarget(lab, namespace, name, via)) }
  await until(async () => (await askApp(lab, target)).version, { intervalMs: 200 })

  /** @type {Answer[]} */
  const answers = []
  /** @type {Promise<Answer>[]} */
  const sent = []
  const timer = setInterval(() => {
    const answer = askApp(lab, target)
    sent.push(answer)
    void answer.then((received) => answers.push(received))
  }, 1000 / perSecond).unref()
  setTimeout(clearInterval, MAX_SECONDS * 1000, timer).unref()

  /** Returns the answers to the next `count` requests. */
  async function next(count) {
    const start = sent.length
    await until(() => sent.length >= start + count, { intervalMs: 100 })
    return Promise.all(sent.slice(start, start + count))
  }

  return {
    /** The answers so far, in the order they arrived. */
    answers,
    failures: () => answers.filter(({ status }) => status !== 200),
    next,
    /** Routing follows a write within seconds, so this waits for a series of answers from `version`. */
    settlesOn(version) {
      const isAlone = async () => (await next(15)).every((answer) => answer.version === version)
      return until(isAlone, { seconds: 45 }).catch(() => false)
    },
    /** Stops sending, and waits for the outstanding answers. */
    async stop() {
      clearInterval(timer)
      await Promise.all(sent)
    },
  }
}

async function findTarget(lab, namespace, name, via) {
  if (via === 'gateway') {
    return { address: `${NODE_IP}:${GATEWAY_PORT}`, host: gatewayHost(namespace, name) }
  }
  const service = await callApi(lab, 'GET', `/api/v1/namespaces/${namespace}/services/${name}`)
  if (!service) throw new Error(`Deploy the Service ${name} before sending requests to it.`)
  return { address: `${service.spec.clusterIP}:80` }
}

/** @returns {Promise<Answer>} */
async function askApp(lab, target) {
  const sentAt = performance.now()
  const { status, body } = await getInLab(lab, target)
  try {
    return { sentAt, status, ...JSON.parse(body) }
  } catch {
    // A pod that stops in the middle of an answer may already have sent status 200.
    return { sentAt, status: status === 200 ? 599 : status, error: body }
  }
}
