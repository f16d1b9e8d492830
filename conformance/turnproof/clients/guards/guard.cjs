// The guard in the target's own Node, which NODE_OPTIONS loads first.
'use strict'
const fs = require('fs')
const net = require('net')
const os = require('os')
const path = require('path')
const { fileURLToPath } = require('url')

const orders = JSON.parse(process.env.TURNPROOF_GUARD || '{}')

// fetch, http, https and tls all connect here, and before Node 22.21 none of them heeds a proxy.
function refuseOtherHosts() {
  const connect = net.Socket.prototype.connect
  net.Socket.prototype.connect = function (...given) {
    const [first, second] = Array.isArray(given[0]) ? given[0] : given
    const host = first && typeof first === 'object' ? !first.path && first.host : second
    if (typeof host !== 'string' || orders.hosts.includes(host.toLowerCase())) {
      return connect.apply(this, given)
    }
    const error = new Error(`turnproof keeps this program from reaching ${host}`)
    this.connecting = true // so that what is written meanwhile waits, as it would for any host
    setImmediate(() => this.destroy(Object.assign(error, { code: 'ENETUNREACH' })))
    return this
  }
}

function below(folder, file) {
  const way = path.relative(folder, file)
  return way.split(path.sep)[0] === '..' || path.isAbsolute(way) ? null : way
}

// A package in node_modules runs from its real place, and may look for .env above itself.
function allowed(file) {
  const name = file instanceof URL ? fileURLToPath(file) : file
  if (typeof name !== 'string' || !path.basename(name).toLowerCase().startsWith('.env')) return file
  if (!fs.existsSync(name) || fs.statSync(name).isDirectory()) return file
  const real = path.join(fs.realpathSync(path.dirname(name)), path.basename(name))
  if (below(orders.scratch, real) !== null) return file
  const way = orders.root && below(orders.root, real)
  const twin = way && path.join(orders.copy, way)
  const isCopied = twin && fs.existsSync(twin) && below(orders.copy, fs.realpathSync(twin)) !== null
  return isCopied ? twin : os.devNull
}

function keepEnvFilesClosed() {
  const readers = [
    [fs, ['readFile', 'readFileSync', 'open', 'openSync']],
    [fs.promises, ['readFile', 'open']],
    [process, ['loadEnvFile']],
  ]
  for (const [owner, names] of readers) {
    for (const name of names.filter((each) => owner[each])) {
      owner[name] = new Proxy(owner[name], {
        apply: (plain, self, [file, ...more]) => plain.call(self, allowed(file), ...more),
      })
    }
  }
  require('module').syncBuiltinESMExports()
}

if (orders.hosts) refuseOtherHosts()
if (orders.scratch) keepEnvFilesClosed()
