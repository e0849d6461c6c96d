import { expandPattern } from '../../model/field-path.js'
import { dig, digList, digString, type FieldPath } from '../../model/json.js'
import { describeObject, groupKindOf, type KubeObject } from '../../model/object.js'
import type { Note } from '../../model/problem.js'
import { formatList } from '../../model/text.js'
import { type DesiredObject, locationOf } from '../../plan/plan.js'
import { adviseOnName, type LintResult, type LintScope } from './scope.js'

/** Where an Ingress or a route names a Service. The paths lead to the name and to the port. */
interface BackendReference {
  namePath: FieldPath
  portPath?: FieldPath
  namespace?: string
}

const GATEWAY_ROUTE = /^(HTTP|GRPC|TLS|TCP|UDP)Route\.gateway\.networking\.k8s\.io$/
const TRAEFIK_ROUTE = /^IngressRoute(TCP|UDP)?\.traefik\.(io|containo\.us)$/

// ingress-nginx answers with the redirect itself, so the backend is only a placeholder.
const REDIRECT_ANNOTATION = /\/(permanent|temporal)-redirect$/

/** Finds the backends of an Ingress or a route whose Service or port does not exist. */
export function lintBackends(route: DesiredObject, scope: LintScope): LintResult[] {
  return backendsOf(route.desired).map((backend) => lintBackend(route, backend, scope))
}

function backendsOf(route: KubeObject): BackendReference[] {
  const groupKind = groupKindOf(route)
  if (groupKind === 'Ingress.networking.k8s.io') return ingressBackendsOf(route)
  if (groupKind === 'Route.route.openshift.io') {
    // Its port may be a port of the pods, which the Service need not list.
    const paths = [['spec', 'to'], ...expandPattern(route, 'spec.alternateBackends.*')]
    return serviceBackends(route, paths).map(({ namePath }) => ({ namePath }))
  }
  if (GATEWAY_ROUTE.test(groupKind)) {
    return serviceBackends(route, expandPattern(route, 'spec.rules.*.backendRefs.*'))
  }
  if (TRAEFIK_ROUTE.test(groupKind)) {
    return serviceBackends(route, expandPattern(route, 'spec.routes.*.services.*'))
  }
  return []
}

function ingressBackendsOf(ingress: KubeObject): BackendReference[] {
  const annotations = Object.keys(ingress.metadata.annotations ?? {})
  if (annotations.some((key) => REDIRECT_ANNOTATION.test(key))) return []
  const paths = ['spec.defaultBackend.service', 'spec.rules.*.http.paths.*.backend.service']
  return paths
    .flatMap((pattern) => expandPattern(ingress, pattern))
    .flatMap((path) => {
      const portName = digString(ingress, ...path, 'port', 'name')
      // With this port, the AWS Load Balancer Controller reads the name as that of an action.
      if (portName === 'use-annotation') return []
      const portPath = [...path, 'port', portName ? 'name' : 'number']
      return { namePath: [...path, 'name'], portPath }
    })
}

/** Leaves out backends of other kinds, and those that get no traffic. */
function serviceBackends(route: KubeObject, paths: FieldPath[]): BackendReference[] {
  return paths.flatMap((path) => {
    const read = (field: string): string | undefined => digString(route, ...path, field)
    // Traefik writes a backend of another provider as `name@provider`.
    const isService =
      (read('kind') ?? 'Service') === 'Service' && !read('group') && !read('name')?.includes('@')
    if (!isService || dig(route, ...path, 'weight') === 0) return []
    return {
      namePath: [...path, 'name'],
      portPath: [...path, 'port'],
      namespace: read('namespace'),
    }
  })
}

async function lintBackend(
  route: DesiredObject,
  { namePath, portPath, namespace = route.ref.namespace }: BackendReference,
  scope: LintScope,
): Promise<Note | undefined> {
  const name = digString(route.desired, ...namePath)
  if (!name) return undefined
  const services = scope.objectsIn(namespace, 'Service')
  const inManifests = services.find(({ ref }) => ref.name === name)?.desired
  if (!inManifests && scope.mayOperatorAddObjects(namespace)) return undefined

  const ref = { apiVersion: 'v1', kind: 'Service', namespace, name }
  const service = inManifests ?? (await scope.cluster.get(ref))
  if (!service) {
    return {
      ...locationOf(route, namePath),
      message: `its backend ${describeObject(ref)} is not in the manifests or the cluster`,
      next: adviseOnName(name, 'Service', services),
    }
  }

  const port = portPath && dig(route.desired, ...portPath)
  if (typeof port !== 'string' && typeof port !== 'number') return undefined
  if (digString(service, 'spec', 'type') === 'ExternalName') return undefined
  const ports = digList(service, 'spec', 'ports')
  const known = ports
    .flatMap((each) => [dig(each, 'port'), dig(each, 'name') ?? []].flat())
    .map(String)
  if (known.includes(String(port))) return undefined
  const isTargetPort = ports.some((each) => dig(each, 'targetPort') === port)
  return {
    ...locationOf(route, portPath),
    message: `its backend ${describeObject(ref)} has no port ${port}`,
    detail: known.length > 0 ? `The Service has ${formatList(known, 10)}.` : undefined,
    next: isTargetPort
      ? "use the Service's port, and not its targetPort."
      : "use one of the Service's ports, or add this port to the Service.",
  }
}
