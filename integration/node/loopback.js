// A preload that keeps a third-party server, which would bind every interface, on
// loopback. It prints the port, since the server is told to pick a free one.
import {Server} from 'node:net'

// Giving listen a host would make it bind later than some servers read their port.
const prototype = /** @type {Server & {_listen2: (...args: unknown[]) => void}} */ (Server.prototype)
const bind = prototype._listen2
if (typeof bind !== 'function') throw new Error('this version of Node binds in another way')

/** @param {unknown} _address @param {unknown} port @param {unknown} _family @param {unknown[]} rest */
prototype._listen2 = function (_address, port, _family, ...rest) {
  this.once('listening', () => console.log(`loopback port ${/** @type {import('node:net').AddressInfo} */ (this.address()).port}.`))
  bind.call(this, '127.0.0.1', port, 4, ...rest)
}
