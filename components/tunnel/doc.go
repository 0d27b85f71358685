// Package tunnel runs cloudflared, which publishes Services through a Cloudflare Tunnel without an inbound port.
//
// The tunnel itself must exist at Cloudflare, made by hand or by another resource of your program. There are two
// ways to run it:
//
//   - With a token, the routes are managed at Cloudflare.
//   - With a credentials file, the routes are listed in the settings. A route that names no Service leads to the
//     ingress.
//
// The token, the credentials and the routes' host names may be outputs of other resources; see [Args]. The pods
// restart when any of them changes. By default a NetworkPolicy lets them reach only DNS, Cloudflare's ports and the
// cluster's pods.
//
// [config.Tunnel] describes every setting.
package tunnel
