import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterEach, beforeEach, expect, test } from '@jest/globals'
import { serve } from '../../lab/serve.mjs'
import { fetchRelease } from '../../lab/tools/upstream-releases.mjs'

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex')
const kubelet = { file: 'upstream/kubelet', checksumFile: 'upstream/sums' }
let files, server, options

beforeEach(async () => {
  server = await serve(
    createServer(({ url }, response) =>
      response.writeHead(url in files ? 200 : 404).end(files[url]),
    ),
  )
  const tempFolder = mkdtempSync(join(tmpdir(), 'releases-'))
  options = {
    tempFolder,
    folder: join(tempFolder, 'bin'),
    mirror: `http://127.0.0.1:${server.port}`,
  }
})

afterEach(() => {
  server.close()
  rmSync(options.tempFolder, { recursive: true })
})

test('saves a binary that matches a file containing only its checksum', async () => {
  files = { '/upstream/kubelet': 'program', '/upstream/sums': sha256('program') }

  await fetchRelease(kubelet, options)

  expect(readFileSync(join(options.folder, 'kubelet'), 'utf8')).toBe('program')
})

test('extracts only the program from an archive whose checksum is one of several in a file', async () => {
  mkdirSync(join(options.tempFolder, 'v1'))
  for (const name of ['etcd', 'README']) writeFileSync(join(options.tempFolder, 'v1', name), name)
  const archive = execFileSync('tar', ['-czf', '-', '-C', options.tempFolder, 'v1'])
  const checksums = `${sha256('other')}  etcd.zip\n${sha256(archive)}  etcd.tar.gz\n`
  files = { '/upstream/etcd.tar.gz': archive, '/upstream/sums': checksums }

  await fetchRelease(
    { file: 'upstream/etcd.tar.gz', checksumFile: 'upstream/sums', pathInArchive: 'v1/etcd' },
    options,
  )

  expect(readdirSync(options.folder)).toEqual(['etcd'])
})

test.each([
  ['is wrong', { '/upstream/sums': sha256('other') }, 'does not match its checksum'],
  ['is for another file', { '/upstream/sums': `${sha256('program')}  kubectl` }, 'does not match'],
  ['is missing', {}, 'status 404'],
])('saves nothing when the checksum %s', async (_, checksumFiles, message) => {
  files = { '/upstream/kubelet': 'program', ...checksumFiles }

  await expect(fetchRelease(kubelet, options)).rejects.toThrow(message)
  expect(readdirSync(options.tempFolder)).toEqual([])
})
