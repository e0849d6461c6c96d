// Lists an object's fields and their owners. A field is written as the API server writes it in a
// conflict: `.spec.template.spec.containers[name="app"].image`.

const BY_NAME = ['containers', 'initContainers', 'env', 'volumes', 'routes']
const ATOMIC_MAP = /^.*?\.(selector|nodeSelector|fieldRef)(?=\.)/

/** Returns the fields that identify an item, or `undefined` if the list is atomic. */
export function listKeys(listName, item) {
  if (BY_NAME.includes(listName)) return ['name']
  if (listName === 'volumeMounts') return ['mountPath']
  if (listName === 'ports') return ['port' in item ? 'port' : 'containerPort', 'protocol']
  return undefined
}

function formatKey(entries) {
  return `[${entries.map(([name, value]) => `${name}=${JSON.stringify(value)}`).join(',')}]`
}

/** Maps each scalar and atomic list to its value as JSON. Empty maps and lists have no entry. */
export function fieldsOf({
  metadata: { labels, annotations },
  spec,
  data,
  stringData,
  binaryData,
}) {
  const encoded = Object.entries(stringData ?? {}).map(([key, value]) => [key, btoa(value)])
  const allData = { ...data, ...Object.fromEntries(encoded) }
  return new Map(leaves({ metadata: { labels, annotations }, spec, data: allData, binaryData }, ''))
}

function leaves(value, path, name) {
  if (value === undefined) return []
  if (value === null || typeof value !== 'object') return [[path, JSON.stringify(value)]]
  if (!Array.isArray(value)) {
    return Object.entries(value).flatMap(([key, child]) => leaves(child, `${path}.${key}`, key))
  }
  if (value.length > 0 && !listKeys(name, value[0])) return [[path, JSON.stringify(value)]]
  return value.flatMap((item) => {
    // A manifest may leave out `protocol`, the only key that has a default.
    const key = listKeys(name, item).map((field) => [field, item[field] ?? 'TCP'])
    return leaves(item, path + formatKey(key))
  })
}

export function isWithin(field, parent) {
  return field === parent || field.startsWith(`${parent}.`) || field.startsWith(`${parent}[`)
}

/** Returns the atomic map that holds a field, or else the field itself. */
export function ownedUnit(field) {
  return ATOMIC_MAP.exec(field)?.[0] ?? field
}

/** Returns the list items that hold a field, outermost first. */
export function enclosingItems(field) {
  return [...field.matchAll(/]/g)].map(({ index }) => field.slice(0, index + 1))
}

/** Returns a function that gives the managers of a field, according to `managedFields`. */
export function ownersIn(object) {
  const entries = (object.metadata.managedFields ?? []).map(({ manager, fieldsV1 }) => ({
    manager,
    // A server-side apply is recorded as owning `stringData`, although the server stores `data`.
    fields: new Set(
      ownedFields(fieldsV1, '').map((path) => path.replace(/^\.stringData/, '.data')),
    ),
  }))
  return (field) =>
    entries.filter(({ fields }) => fields.has(ownedUnit(field))).map(({ manager }) => manager)
}

function ownedFields(fieldSet, path) {
  const children = Object.entries(fieldSet)
  if (children.length === 0) return [path]
  return children.flatMap(([key, child]) => {
    if (key === '.') return [path]
    const name = key.slice(2)
    const step = key.startsWith('k:') ? formatKey(Object.entries(JSON.parse(name))) : `.${name}`
    return ownedFields(child, path + step)
  })
}
