// Searches everything that a run has published for the values of Secrets.

/** Returns `[encoding, text]` for each way of writing `secret`. */
export function encodingsOf(secret) {
  const bytes = Buffer.from(secret)
  const escapeJson = (text) => JSON.stringify(text).slice(1, -1)
  const hex = bytes.toString('hex')
  return [
    ['plain', secret],
    ['JSON', escapeJson(secret)],
    ['JSON', escapeJson(escapeJson(secret))],
    ['URL', encodeURIComponent(secret)],
    ['URL', new URLSearchParams({ '': secret }).toString().slice(1)],
    ['hex', hex],
    ['hex', hex.toUpperCase()],
    ...['base64', 'base64url'].flatMap((encoding) =>
      [0, 1, 2].map((offset) => [encoding, wholeGroupsOf(bytes, offset).toString(encoding)]),
    ),
  ]
}

/** Base64 encodes three bytes at a time, so only whole groups look the same in any surrounding text. */
function wholeGroupsOf(bytes, offset) {
  return bytes.subarray(offset, bytes.length - ((bytes.length - offset) % 3))
}

/** `places` maps names to text or to JSON data. Returns one violation for each place with a leak. */
export function findLeaks(places, secrets) {
  const forms = secrets.flatMap(encodingsOf)
  return Object.entries(places).flatMap(([place, content]) => {
    const text = stringsIn(content).join('\n')
    const found = new Set(forms.filter(([, form]) => text.includes(form)).map(([name]) => name))
    const message = `a Secret is in the ${place}, as ${[...found].join(', ')}`
    return found.size > 0 ? [{ kind: 'leak', message }] : []
  })
}

export function placesOfRun({ log, summary, outputs, report, entries, annotations }) {
  return { log, summary, outputs, report, 'log file': entries, annotations }
}

/** Anyone who may read the namespace's other objects sees these, and a Secret's annotations. */
export function placesInCluster(objects) {
  return { cluster: objects.map((object) => (object.kind === 'Secret' ? object.metadata : object)) }
}

function stringsIn(value) {
  if (typeof value !== 'object' || value === null) return [String(value)]
  return Object.entries(value).flatMap(([key, item]) => [key, ...stringsIn(item)])
}
