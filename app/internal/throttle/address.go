package throttle

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// privateRanges is what the word "private" stands for in a list of proxies.
var privateRanges = []string{"127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "::1/128", "fc00::/7"}

// Proxies says whose word is taken for a client's address.
type Proxies struct {
	Trusted []netip.Prefix
	// Header holds one address, or a list to which each proxy has appended its peer.
	Header string
}

// ParseRanges reads addresses, CIDR ranges and the word "private".
func ParseRanges(entries []string) (ranges []netip.Prefix, err error) {
	for _, entry := range entries {
		if entry == "private" {
			for _, private := range privateRanges {
				ranges = append(ranges, netip.MustParsePrefix(private))
			}
		} else if address := parseAddress(entry); address.IsValid() {
			ranges = append(ranges, netip.PrefixFrom(address, address.BitLen()))
		} else if prefix, err := netip.ParsePrefix(entry); err == nil {
			ranges = append(ranges, prefix)
		} else {
			return nil, fmt.Errorf("has %q, which is not an IP address, a CIDR range or the word private", entry)
		}
	}
	return ranges, nil
}

func (p Proxies) trusts(address netip.Addr) bool {
	return slices.ContainsFunc(p.Trusted, func(trusted netip.Prefix) bool { return trusted.Contains(address) })
}

// Peer returns the sender at the other end of a connection, and whether it is a
// trusted proxy.
func (p Proxies) Peer(remoteAddr string) (sender netip.Prefix, trusted bool) {
	address := parseAddress(remoteAddr)
	return senderAt(address), p.trusts(address)
}

// Sender returns where a request came from. It reads the header from the right
// and stops at the first address that is not a trusted proxy's, because a client
// can write whatever it likes to the left of that.
func (p Proxies) Sender(r *http.Request) netip.Prefix {
	address := parseAddress(r.RemoteAddr)
	if !p.trusts(address) {
		return senderAt(address)
	}
	for _, entry := range slices.Backward(strings.Split(strings.Join(r.Header.Values(p.Header), ","), ",")) {
		earlier := parseAddress(strings.TrimSpace(entry))
		if !earlier.IsValid() {
			break
		}
		if address = earlier; !p.trusts(address) {
			break
		}
	}
	return senderAt(address)
}

// parseAddress reads an address with or without a port. It is not valid if text is neither.
func parseAddress(text string) netip.Addr {
	address, err := netip.ParseAddr(strings.Trim(text, "[]"))
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}

// senderAt takes a whole IPv6 /64 as one sender, since one subscriber gets that many.
func senderAt(address netip.Addr) netip.Prefix {
	sender, _ := address.Prefix(min(address.BitLen(), 64)) // the length is in range
	return sender
}
