package netguard

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// HostList is a set of hosts, as given to a flag. The zero value is empty.
type HostList struct {
	rules []hostRule
}

// hostRule has exactly one of name, suffix and network. Port 0 means any port.
type hostRule struct {
	name    string
	suffix  string
	network netip.Prefix
	port    uint16
}

// The last label is never all digits, so a mistyped IP address is not taken for a name.
var hostName = regexp.MustCompile(`^([a-z0-9_-]{1,63}\.)*[0-9]*[a-z_-][a-z0-9_-]*$`)

// ParseHostList reads entries separated by commas or white space. An entry is
// a name, "*.suffix" (every name below the suffix, not the suffix itself), an
// IP address or a CIDR range, and may end in ":port". An IPv6 entry with a port
// takes brackets: "[::1]:8080", "[fd00::/8]:443".
//
// Names match the host that was asked for. Addresses and ranges match what it resolves to.
func ParseHostList(text string) (HostList, error) {
	var list HostList
	for entry := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		rule, err := parseHostRule(entry)
		if err != nil {
			return HostList{}, fmt.Errorf("host %q: %w", entry, err)
		}
		list.rules = append(list.rules, rule)
	}
	return list, nil
}

// Empty reports whether the list has no entries.
func (l HostList) Empty() bool { return len(l.rules) == 0 }

func parseHostRule(entry string) (hostRule, error) {
	if strings.Contains(entry, "://") {
		return hostRule{}, errors.New("give the host alone, not a URL")
	}
	host, port, err := cutPort(entry)
	if err != nil {
		return hostRule{}, err
	}
	if addr, err := netip.ParseAddr(host); err == nil {
		return hostRule{network: unmapped(netip.PrefixFrom(addr, addr.BitLen())), port: port}, nil
	}
	if strings.Contains(host, "/") {
		network, err := netip.ParsePrefix(host)
		if err != nil {
			return hostRule{}, errors.New("not a CIDR range such as 10.0.0.0/8")
		}
		return hostRule{network: unmapped(network), port: port}, nil
	}
	name, wildcard := strings.CutPrefix(canonicalName(host), "*.")
	if !hostName.MatchString(name) {
		return hostRule{}, errors.New("not a name, *.suffix, IP address or CIDR range (write an international name in its xn-- form)")
	}
	if wildcard {
		return hostRule{suffix: "." + name, port: port}, nil
	}
	return hostRule{name: name, port: port}, nil
}

func cutPort(entry string) (host string, port uint16, err error) {
	host, digits, err := net.SplitHostPort(entry)
	if err != nil { // no port
		if strings.HasPrefix(entry, "[") && strings.HasSuffix(entry, "]") {
			entry = entry[1 : len(entry)-1]
		}
		return entry, 0, nil
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || number == 0 {
		return "", 0, errors.New("the port must be a number from 1 to 65535")
	}
	return host, uint16(number), nil
}

// unmapped rewrites an IPv4-mapped range as IPv4, the form in which addresses are compared.
func unmapped(network netip.Prefix) netip.Prefix {
	if network.Addr().Is4In6() && network.Bits() >= 96 {
		return netip.PrefixFrom(network.Addr().Unmap(), network.Bits()-96)
	}
	return network
}

func canonicalName(host string) string {
	return strings.TrimRight(strings.ToLower(host), ".")
}

func (l HostList) hasAddresses() bool {
	return slices.ContainsFunc(l.rules, func(r hostRule) bool { return r.network.IsValid() })
}

func (l HostList) matches(to destination) bool {
	return slices.ContainsFunc(l.rules, func(r hostRule) bool {
		switch {
		case r.port != 0 && r.port != to.port:
			return false
		case r.network.IsValid():
			return r.network.Contains(to.addr) || r.network.Contains(carried(to.addr))
		case r.suffix != "":
			return strings.HasSuffix(to.name, r.suffix)
		}
		return r.name == to.name
	})
}
