import type { HttpCheck, PrometheusCheck } from '../core/check.js'

/**
 * Writes checks as a value of the `checks` input. Unlike the parsed form, that is a released format,
 * so it can be stored. The result has the headers' values: never show it.
 */
export function formatChecks(checks: readonly (HttpCheck | PrometheusCheck)[]): string {
  return JSON.stringify(
    checks.map((check) => ({
      name: check.name,
      [check.kind]: check.url,
      headers: check.headers,
      ...(check.kind === 'http'
        ? { method: check.method, body: check.body }
        : { query: check.query, 'no-data': check.noData }),
      expect: check.expect,
      interval: `${check.interval}ms`,
      timeout: `${check.timeout}ms`,
      failures: check.failures,
    })),
  )
}
