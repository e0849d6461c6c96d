import { expect } from '@jest/globals'
import { METRICS_PATH, scenario, webApp, WORK_PATH } from './support/index.js'

scenario('the web app is ready while its work fails, and counts the failures', async (t) => {
  await t.given(webApp({ version: '2', errorPercent: 100 }))
  const fetchInPod = (path: string) =>
    t.kubectl(`exec deployment/web -- wget -qO- http://127.0.0.1:8080${path}`)

  await expect(fetchInPod(WORK_PATH)).rejects.toThrow('500')

  expect(await fetchInPod(METRICS_PATH)).toContain('requests_total{code="500"} 1')
  expect(await t.kubectl('logs deployment/web')).toBe('version 2 failed a request')
})
