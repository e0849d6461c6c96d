// A small web app for tests of checks and strategies. Its readiness probe passes even when its work
// fails, so Kubernetes cannot tell a broken version from a healthy one.

/** Answers `{ version, colour, pod }`, with status 200 or 500. */
export const WORK_PATH = '/cgi-bin/work'
/** Exports `requests_total{code="200"}` and `requests_total{code="500"}` for `WORK_PATH`. */
export const METRICS_PATH = '/cgi-bin/metrics'

// The colour is read for each request, so a change to the ConfigMap reaches pods that are running.
const SERVER_SCRIPT = String.raw`mkdir -p /www/cgi-bin && cd /www
echo ok >index.html
touch /tmp/200 /tmp/500
cat >.${WORK_PATH} <<'END'
#!/bin/sh
read -r colour </config/colour
code=200
if [ $((RANDOM % 100)) -lt "$ERROR_PERCENT" ] || [ "$colour" = broken ]; then
  code=500
  echo "version $VERSION failed a request" >/proc/1/fd/1
fi
echo >>/tmp/$code
printf 'Status: %s\r\nContent-Type: application/json\r\n\r\n' $code
printf '{"version":"%s","colour":"%s","pod":"%s"}' "$VERSION" "$colour" "$HOSTNAME"
END
cat >.${METRICS_PATH} <<'END'
#!/bin/sh
printf 'Content-Type: text/plain\r\n\r\n'
for code in 200 500; do echo "requests_total{code=\"$code\"} $(wc -l </tmp/$code)"; done
END
chmod +x cgi-bin/*
trap exit TERM
httpd -f -p 8080 &
wait`

/**
 * @typedef {object} WebAppOptions
 * @property {string} [name] Of the Deployment and the Service. The ConfigMap is `NAME-settings`.
 * @property {string} [version] Appears in each answer, and is the image's tag by default.
 * @property {number} [errorPercent] How many of 100 requests get a 500, on average.
 * @property {string} [colour] The ConfigMap's value. With `broken`, every request gets a 500.
 * @property {number} [replicas]
 * @property {string} [image]
 * @property {string} [beforeStart] A shell script that runs before the server starts.
 * @property {number} [drainSeconds] How long a deleted pod keeps serving. With 0, any rolling update
 *   drops the requests that are routed to a pod as it stops.
 */

/**
 * Returns the app's ConfigMap, Service (port 80, named `http`) and Deployment.
 * @param {WebAppOptions} [options]
 */
export function webAppObjects(options = {}) {
  const { name = 'web', colour = 'blue', replicas = 1 } = options
  const labels = { app: name }
  const settings = `${name}-settings`
  const template = {
    metadata: { labels, annotations: { 'prometheus.io/path': METRICS_PATH } },
    spec: {
      containers: [appContainer(options)],
      volumes: [{ name: 'config', configMap: { name: settings } }],
    },
  }
  return [
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: settings }, data: { colour } },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name },
      spec: { selector: labels, ports: [{ name: 'http', port: 80, targetPort: 8080 }] },
    },
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name },
      spec: { replicas, selector: { matchLabels: labels }, template },
    },
  ]
}

/** @param {WebAppOptions} options */
function appContainer({
  version = '1',
  errorPercent = 0,
  image = `lab.test/app:${version}`,
  beforeStart = '',
  drainSeconds = 5,
}) {
  // The `sleep` action would need Kubernetes 1.30.
  const preStop = { exec: { command: ['sleep', String(drainSeconds)] } }
  return {
    name: 'app',
    image,
    command: ['sh', '-c', `${beforeStart}\n${SERVER_SCRIPT}`.trim()],
    env: [
      { name: 'VERSION', value: version },
      { name: 'ERROR_PERCENT', value: String(errorPercent) },
    ],
    ports: [{ containerPort: 8080 }],
    volumeMounts: [{ name: 'config', mountPath: '/config' }],
    readinessProbe: { httpGet: { path: '/', port: 8080 }, periodSeconds: 1, timeoutSeconds: 5 },
    ...(drainSeconds > 0 && { lifecycle: { preStop } }),
  }
}

/** The host name under which the lab's gateway serves the Service `name` of `namespace`. */
export function gatewayHost(namespace, name = 'web') {
  return `${name}.${namespace}.lab.test`
}

/** An HTTPRoute from the lab's gateway to the app's Service. */
export function httpRouteObject(namespace, name = 'web') {
  return {
    apiVersion: 'gateway.networking.k8s.io/v1',
    kind: 'HTTPRoute',
    metadata: { name },
    spec: {
      parentRefs: [{ name: 'lab', namespace: 'lab' }],
      hostnames: [gatewayHost(namespace, name)],
      rules: [{ backendRefs: [{ name, port: 80 }] }],
    },
  }
}

/** An Ingress from the lab's gateway to the app's Service. */
export function ingressObject(namespace, name = 'web') {
  const backend = { service: { name, port: { number: 80 } } }
  const http = { paths: [{ path: '/', pathType: 'Prefix', backend }] }
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata: { name },
    spec: { ingressClassName: 'lab', rules: [{ host: gatewayHost(namespace, name), http }] },
  }
}
