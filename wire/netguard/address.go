package netguard

import (
	"net/netip"
	"slices"
)

var closedRanges = prefixes(
	"0.0.0.0/8",              // unspecified: the kernel takes it for this machine
	"169.254.0.0/16",         // link-local, with most clouds' metadata service
	"224.0.0.0/3",            // multicast, reserved and broadcast
	"192.0.0.0/24",           // protocol assignments, with Oracle's metadata service
	"100.100.100.200/32",     // Alibaba metadata
	"168.63.129.16/32",       // Azure WireServer
	"fd00:ec2::/32",          // AWS metadata and pod identity
	"fd20:ce::254/128",       // Google metadata
	"fd00:c1::a9fe:a9fe/128", // Oracle metadata
	"fd00:a9fe:a9fe::1/128",  // Akamai metadata
	"fd00:42::42/128",        // Scaleway metadata
	"2001::/32",              // Teredo, which hides an IPv4 destination
)

var privateRanges = prefixes(
	"127.0.0.0/8", "::1/128", // loopback
	"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16",
	"100.64.0.0/10",                                                                   // carrier-grade NAT, and overlay networks such as Tailscale
	"198.18.0.0/15",                                                                   // benchmarking
	"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20", // documentation
	"fc00::/7", "fec0::/10", // unique local and site-local
	"64:ff9b:1::/48", // a network's own NAT64
)

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = prefixes("64:ff9b::/96", "64:ff9b:1::/48")
	sixToFour  = netip.MustParsePrefix("2002::/16")
)

// isClosed reports whether no flag opens addr.
func isClosed(addr netip.Addr) bool {
	addr = carried(addr)
	if within(closedRanges, addr) {
		return true
	}
	// What is left of IPv6 is link-local, multicast, unspecified or unassigned.
	return addr.Is6() && !globalIPv6.Contains(addr) && !isPrivate(addr)
}

func isPrivate(addr netip.Addr) bool {
	return within(privateRanges, addr) || within(privateRanges, carried(addr))
}

// carried returns the IPv4 address that a NAT64 or 6to4 gateway would deliver
// to, and any other address unchanged.
func carried(addr netip.Addr) netip.Addr {
	raw := addr.As16()
	switch {
	case within(nat64, addr):
		return netip.AddrFrom4([4]byte(raw[12:]))
	case sixToFour.Contains(addr):
		return netip.AddrFrom4([4]byte(raw[2:6]))
	}
	return addr
}

func within(ranges []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Contains(addr) })
}

func prefixes(texts ...string) []netip.Prefix {
	ranges := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		ranges[i] = netip.MustParsePrefix(text)
	}
	return ranges
}
