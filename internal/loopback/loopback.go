// Package loopback tells this machine's own addresses from all others, and trusts no resolver for that.
package loopback

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// Is reports whether a host, with or without a port, is localhost or a loopback address.
func Is(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// Misdirected reports whether a request came to a loopback address under another
// name. That is how a web page reaches a local server: it has its own name lead there.
func Misdirected(r *http.Request) bool {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return ok && local.IP.IsLoopback() && !Is(r.Host)
}
