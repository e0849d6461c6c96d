// Pull errors in the forms that each container runtime and registry gives them, for any image.

export interface ImageName {
  registry: string
  repository: string
  tag: string
  digest?: string
}

const NOT_FOUND = 'permanent: image not found'
const DENIED = 'recoverable: image pull was denied'
const TRANSIENT = 'transient: image cannot be pulled for now'
const WRONG_PLATFORM = "recoverable: image is not built for the node's platform"
const INCOMPLETE = 'recoverable: part of the image is missing from the registry'
const SHORT_NAME = 'permanent: image name needs its registry'

export function formatImage({ registry, repository, tag, digest }: ImageName): string {
  return `${registry}/${repository}:${tag}${digest ? `@${digest}` : ''}`
}

/** Returns each error with its finding, formatted like `permanent: image not found`. */
export function pullErrorsFor(name: ImageName): [expected: string, error: string][] {
  const { registry, repository, tag, digest = tag } = name
  const image = formatImage(name)
  const url = `https://${registry}/v2/${repository}/manifests/${digest}`
  const scope = encodeURIComponent(`repository:${repository}:pull`)
  const tokenUrl = `https://${registry}/token?scope=${scope}&service=${registry}`

  const pull = (error: string) => `failed to pull and unpack image "${image}": ${error}`
  const containerd = (error: string) => pull(`failed to resolve reference "${image}": ${error}`)
  const head = (status: string) =>
    containerd(`unexpected status from HEAD request to ${url}: ${status}`)
  const token = (error: string) =>
    containerd(`failed to authorize: failed to fetch anonymous token: ${error}`)
  const tokenStatus = (status: string) =>
    token(`unexpected status from GET request to ${tokenUrl}: ${status}`)
  const source = (error: string) => `initializing source docker://${image}: ${error}`
  const reading = (error: string) =>
    `reading manifest ${digest} in ${registry}/${repository}: ${error}`
  const crio = (error: string) => source(reading(error))
  const mirrored = (mirror: string, primary: string) =>
    source(
      `(Mirrors also failed: [mirror.test/${repository}:${tag}: ${reading(mirror)}]): ${image}: ${reading(primary)}`,
    )
  const orArtifact = (error: string, artifactError: string) =>
    `unable to pull image or OCI artifact: pull image err: ${error}; artifact err: ${artifactError}`
  const docker = (error: string) =>
    `rpc error: code = Unknown desc = Error response from daemon: ${error}`
  const attempts = (...errors: string[]) => `[${errors.join(', ')}]`

  const missing = `rpc error: code = NotFound desc = ${containerd(`${image}: not found`)}`
  const anonymous = tokenStatus('401 Unauthorized')
  const noPlatform = pull('no match for platform in manifest: not found')
  const layer = 'sha256:ab12 (application/vnd.oci.image.layer.v1.tar+gzip)'

  const errors: Record<string, string[]> = {
    [NOT_FOUND]: [
      missing,
      containerd(`${image}: not found`),
      head('404 Not Found'),
      crio('manifest unknown'),
      crio('manifest unknown: Requested image not found'),
      crio(`manifest unknown: manifest tagged by "${tag}" is not found`),
      crio(`manifest unknown: Failed to fetch "${tag}" from request "/v2/${repository}".`),
      crio(`name unknown: The repository with name '${repository}' does not exist in the registry`),
      crio(`unknown: Tag ${tag} was deleted or has expired. To pull, revive via time machine`),
      crio(`unknown: artifact ${repository}:${tag} not found`),
      crio(`unknown: repository ${repository} not found`),
      mirrored('manifest unknown', 'manifest unknown'),
      orArtifact(crio('manifest unknown'), 'get manifest: context canceled'),
      docker(`manifest for ${image} not found: manifest unknown: manifest unknown`),
      docker(`manifest for ${repository}:${tag} not found`),
      docker(`repository ${repository} not found: name unknown: no such repository`),
      attempts(missing, anonymous),
      attempts(anonymous, missing, anonymous),
      attempts(crio('unauthorized: authentication required'), crio('manifest unknown')),
      attempts(docker(`manifest for ${image} not found`), docker(`Head "${url}": unauthorized`)),
    ],
    [DENIED]: [
      anonymous,
      head('403 Forbidden'),
      head('412 Precondition Failed'),
      tokenStatus('403 Forbidden'),
      tokenStatus('404 Not Found'),
      containerd(
        `pulling from host ${registry} failed with status code [manifests ${tag}]: 401 Unauthorized`,
      ),
      containerd(
        'pull access denied, repository does not exist or may require authorization: server message: insufficient_scope: authorization failed',
      ),
      crio('requested access to the resource is denied'),
      crio('unauthorized: access to the requested resource is not authorized'),
      crio(`unauthorized: project ${repository} not found`),
      crio('authentication required'),
      crio('denied'),
      crio('denied: Your authorization token has expired. Reauthenticate and try again.'),
      crio(
        'unknown: current image with 4 vulnerabilities cannot be pulled due to configured policy',
      ),
      source('unable to retrieve auth token: invalid username/password: unknown: wrong password'),
      source('Requesting bearer token: invalid status code from registry 403 (Forbidden)'),
      mirrored('unauthorized: authentication required', 'manifest unknown'),
      `image pull failed for ${image} because the signature validation failed: Source image rejected: no signature exists`,
      docker(
        `pull access denied for ${repository}, repository does not exist or may require 'docker login'`,
      ),
      docker(`repository ${repository} not found: does not exist or no pull access`),
      docker(
        `Head "${url}": denied: Permission "downloadArtifacts" denied on resource "${repository}" (or it may not exist)`,
      ),
      docker(`Get ${url}: no basic auth credentials`),
      attempts(anonymous, tokenStatus('403 Forbidden')),
    ],
    [WRONG_PLATFORM]: [
      noPlatform,
      `choosing an image from manifest list docker://${image}: no image found in manifest list for architecture "arm64", variant "v8", OS "linux"`,
      docker('no matching manifest for linux/arm64/v8 in the manifest list entries'),
      attempts(`rpc error: code = NotFound desc = ${noPlatform}`, anonymous),
    ],
    [INCOMPLETE]: [
      pull(
        `failed to copy: httpReadSeeker: failed open: could not fetch content descriptor ${layer} from remote: not found`,
      ),
      'reading blob sha256:ab12: fetching blob: blob unknown to registry',
    ],
    [SHORT_NAME]: [
      `Failed to inspect image "": rpc error: code = Unknown desc = short name mode is enforcing, but image name ${repository} returns ambiguous list`,
      `short-name "${repository}:${tag}" did not resolve to an alias and no unqualified-search registries are defined`,
    ],
    [TRANSIENT]: [
      head('429 Too Many Requests'),
      head('503 Service Unavailable'),
      tokenStatus('502 Bad Gateway'),
      token(`Get "${tokenUrl}": dial tcp 10.0.0.1:443: connect: network is unreachable`),
      token(`Get "${tokenUrl}": dial tcp 10.0.0.1:443: connect: permission denied`),
      token(`Get "${tokenUrl}": dial tcp: lookup ${registry} on 10.0.0.2:53: server misbehaving`),
      token(`Get "${tokenUrl}": net/http: TLS handshake timeout`),
      token(
        `Get "${tokenUrl}": tls: failed to verify certificate: x509: certificate is valid for proxy, not ${registry}`,
      ),
      token(`Get "${tokenUrl}": EOF`),
      token('context canceled'),
      token(
        "unable to decode token response: invalid character '<' looking for beginning of value",
      ),
      containerd(`${image}: an unknown error`),
      containerd(
        `pulling from host ${registry} failed with status code [manifests ${tag}]: 500 Internal Server Error`,
      ),
      `rpc error: code = NotFound desc = ${pull('failed to prepare extraction snapshot "x": lease does not exist: not found')}`,
      pull('mkdir /var/lib/containerd/ingest: permission denied'),
      crio('received unexpected HTTP status: 500 Internal Server Error'),
      crio('toomanyrequests: Rate exceeded'),
      crio('an unknown error'),
      crio(
        'unknown: current image with "Running" status of vulnerability scanning cannot be pulled due to configured policy',
      ),
      source(
        `pinging container registry ${registry}: Get "https://${registry}/v2/": dial tcp: lookup ${registry}: no such host`,
      ),
      source(
        'Requesting bearer token: invalid status code from registry 503 (Service Unavailable)',
      ),
      mirrored('manifest unknown', 'received unexpected HTTP status: 502 Bad Gateway'),
      `image pull failed for ${image} because the registry is unavailable`,
      docker(`Get "${url}": net/http: request canceled while waiting for connection`),
      attempts(
        docker('received unexpected HTTP status: 500 Internal Server Error'),
        docker('unauthorized: authentication required'),
      ),
      attempts(pull('an unknown error'), anonymous),
      attempts(missing, tokenStatus('503 Service Unavailable')),
    ],
  }
  return Object.entries(errors).flatMap(([expected, list]) =>
    list.map((error): [string, string] => [expected, error]),
  )
}
