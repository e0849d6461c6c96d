// Values of the `checks` input for the web app. Each is a YAML list, so they can be joined with `+`.
import { PROMETHEUS_URL } from './connect.mjs'
import { WORK_PATH } from './web-app.mjs'

/** Passes while the app's work succeeds. */
export const WORK_CHECK = `- http: http://web${WORK_PATH}\n`

const NEW_PODS = 'namespace="$namespace",pod=~"$pods"'

/** Passes while under 2% of the requests to the app's new pods fail. It needs traffic. */
export const ERROR_RATE_CHECK = `- prometheus: ${PROMETHEUS_URL}
  query: sum(rate(requests_total{${NEW_PODS},code="500"}[10s])) / sum(rate(requests_total{${NEW_PODS}}[10s]))
  expect: value < 0.02
  interval: 1s
`
