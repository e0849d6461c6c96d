// The manifests of a web app whose readiness probe passes even when its work fails.
import { dump } from 'js-yaml'
import {
  httpRouteObject,
  ingressObject,
  webAppObjects,
  type WebAppOptions,
} from '../../../lab/traffic/web-app.mjs'

export { METRICS_PATH, WORK_PATH, type WebAppOptions } from '../../../lab/traffic/web-app.mjs'

/** The ConfigMap `web-settings`, the Service `web` and the Deployment `web`. */
export function webApp(options?: WebAppOptions): string {
  return webAppObjects(options).map(yamlDocument).join('')
}

/** An HTTPRoute from the lab's gateway to the Service `name`. */
export function httpRoute(namespace: string, name?: string): string {
  return yamlDocument(httpRouteObject(namespace, name))
}

/** An Ingress from the lab's gateway to the Service `name`. */
export function ingress(namespace: string, name?: string): string {
  return yamlDocument(ingressObject(namespace, name))
}

function yamlDocument(object: object): string {
  return `---\n${dump(object, { noRefs: true, lineWidth: -1 })}`
}
