// Writes a version of the app into a workspace, as manifests or as a Helm chart.
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { appObjects, migrationJob, storageObjects } from './app.mjs'
import { passwordOf } from './password.mjs'

const CHART_SECRETS = `apiVersion: v1
kind: Secret
metadata: { name: keys }
data:
  password: {{ .Values.password | b64enc }}
---
apiVersion: v1
kind: Secret
metadata: { name: generated }
data:
  token: {{ randAlphaNum 24 | b64enc }}
`

/** Returns the inputs that name what it has written. */
export function writeSources(folder, site, version) {
  const claims = version.hasVolume ? [storageObjects(site).claim] : []
  const objects = [...appObjects(site, version), ...claims]
  return (site.isChart ? writeChart : writeManifests)(folder, objects, version)
}

function writeManifests(folder, objects, version) {
  const annotations = { 'kube-rollout/stage': '-1' }
  const job = migrationJob(version, { generateName: 'migrate-', annotations })
  writeFileSync(join(folder, 'app.yaml'), toDocuments([...objects, job]))
  return { manifests: 'app.yaml' }
}

function writeChart(folder, objects, version) {
  const annotations = { 'helm.sh/hook': 'pre-install,pre-upgrade' }
  const hook = migrationJob(version, { name: 'migrate', annotations })
  const files = {
    'Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
    'templates/app.yaml': toDocuments([...objects.filter(({ kind }) => kind !== 'Secret'), hook]),
    'templates/secrets.yaml': CHART_SECRETS,
  }
  mkdirSync(join(folder, 'chart/templates'), { recursive: true })
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, 'chart', name), text)
  return { chart: 'chart', set: `password=${passwordOf(version)}` }
}

function toDocuments(objects) {
  return objects.map((object) => `---\n${JSON.stringify(object)}\n`).join('')
}
