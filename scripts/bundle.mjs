// Bundles the action and the CLI into dist/, or into the folder given as the only argument.
import { chmodSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import ncc from '@vercel/ncc'

const MAX_TOTAL_BYTES = 3_000_000
const LICENSES_FILE = 'licenses.txt'

// These modules are replaced by unused-imports.js, which says why each one is left out.
const UNUSED_MODULES = [
  './gen/index.js',
  'openid-client',
  'jsonpath-plus',
  'hpagent',
  'socks',
  'socks-proxy-agent',
  'proxy-agent-negotiate',
  'undici',
]

// ws tries to load these native add-ons, and works without them. A stub would pass for the add-on.
const OPTIONAL_MODULES = ['bufferutil', 'utf-8-validate']

const root = resolve(import.meta.dirname, '..')
const outputFolder = resolve(process.argv[2] ?? join(root, 'dist'))
// ncc derives module ids from paths relative to the working folder. Starting from the root makes
// the output the same wherever this script is run from.
process.chdir(root)

async function bundle(entry, unusedModules) {
  // ncc can only replace an import with an external module. Giving that module as a data URL keeps
  // the bundle a single file.
  const stubExports = readFileSync('scripts/unused-imports.js', 'utf8').match(/^export .*/gm)
  const stubUrl = `data:text/javascript,${stubExports.join(';')}`
  const { code, assets } = await ncc(resolve('scripts/entries', entry), {
    externals: Object.fromEntries(unusedModules.map((name) => [name, stubUrl])),
    license: LICENSES_FILE,
    minify: true,
    target: 'es2022',
    transpileOnly: true,
    cache: false,
    quiet: true,
  }).catch(({ message }) => {
    // Node prints the source line of an uncaught error, and a line of ncc is megabytes long.
    throw new Error(message)
  })
  const extraFiles = Object.keys(assets).filter(
    (name) => name !== LICENSES_FILE && name !== 'package.json',
  )
  if (extraFiles.length > 0) {
    throw new Error(`${entry} needs extra files next to its bundle: ${extraFiles.join(', ')}`)
  }
  // ncc does not report an import that it cannot resolve. It emits code that fails at run time.
  const missingModule = [...code.matchAll(/eval\("require"\)\("(.*?)"\)/g)]
    .map(([, name]) => name)
    .find((name) => !OPTIONAL_MODULES.includes(name))
  if (missingModule) throw new Error(`${entry} imports ${missingModule}, which does not exist`)
  if (code.includes(`${root}/node_modules`) || code.includes(`${root}/src`)) {
    throw new Error(`the bundle of ${entry} contains an absolute path from this machine`)
  }
  return { code, licenses: String(assets[LICENSES_FILE]?.source ?? '') }
}

/** Lists each package's notice once. A notice starts with the package's name on its own line. */
function mergeLicenses(texts) {
  const { packages } = JSON.parse(readFileSync('package-lock.json', 'utf8'))
  const packageNames = new Set(
    Object.keys(packages).map((path) => path.split('node_modules/').at(-1)),
  )
  const notices = []
  for (const line of texts.join('\n').split(/\r?\n/)) {
    if (line && packageNames.has(line)) notices.push([])
    notices.at(-1).push(line)
  }
  const distinct = new Set(notices.map((lines) => lines.join('\n').trim()))
  return `${[...distinct].sort().join('\n\n\n')}\n`
}

const program = await bundle('program.ts', UNUSED_MODULES)
const apiLibrary = await bundle('api-library.ts', [])
const post = await bundle('post.ts', [])

const files = {
  'index.js': readFileSync('scripts/entries/action.js', 'utf8'),
  'post.js': post.code,
  'api-library.js': apiLibrary.code,
  'cli.js': `#!/usr/bin/env node\n${program.code}`,
  'package.json': '{ "type": "module" }\n',
  [LICENSES_FILE]: mergeLicenses([program.licenses, apiLibrary.licenses, post.licenses]),
}
const bytes = Buffer.byteLength(Object.values(files).join(''))
if (bytes > MAX_TOTAL_BYTES) {
  throw new Error(`the bundles total ${bytes} bytes, which exceeds the limit of ${MAX_TOTAL_BYTES}`)
}

mkdirSync(outputFolder, { recursive: true })
for (const [name, text] of Object.entries(files)) writeFileSync(join(outputFolder, name), text)
chmodSync(join(outputFolder, 'cli.js'), 0o755)
