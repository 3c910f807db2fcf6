package netguard

import (
	"errors"
	"net/netip"
	"strings"
	"testing"
)

// Nothing in this file connects to anything: Check does no I/O.

func list(t *testing.T, text string) HostList {
	t.Helper()
	hosts, err := ParseHostList(text)
	if err != nil {
		t.Fatal(err)
	}
	return hosts
}

// wantRefusal expects success when words is empty.
func wantRefusal(t *testing.T, err error, words string) {
	t.Helper()
	if words == "" {
		if err != nil {
			t.Errorf("refused: %v", err)
		}
		return
	}
	if _, ok := errors.AsType[*Refusal](err); !ok || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a refusal with %q", err, words)
	}
}

func eachAddress(t *testing.T, addresses string, check func(*testing.T, netip.AddrPort)) {
	for text := range strings.FieldsSeq(addresses) {
		t.Run(text, func(t *testing.T) { check(t, netip.AddrPortFrom(netip.MustParseAddr(text), 443)) })
	}
}

func TestPublicAddressesAreOpen(t *testing.T) {
	eachAddress(t, `93.184.216.34 172.32.0.1 100.63.255.255 100.128.0.0 223.255.255.255 2606:4700::1
		::ffff:93.184.216.34 64:ff9b::5db8:d822 2002:5db8:d822::1`, func(t *testing.T, addr netip.AddrPort) {
		wantRefusal(t, Policy{}.Check(ByModel, "host", addr), "")
		wantRefusal(t, Policy{}.Check(ByOwner, "host", addr), "")
	})
}

func TestPrivateAddressesDependOnWhoChose(t *testing.T) {
	eachAddress(t, `127.0.0.1 127.9.9.9 ::1 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 100.64.0.1 100.127.255.255
		198.18.0.1 fdaa::3 fc00::1 fd00::1%eth0 fec0::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 64:ff9b::a00:1 64:ff9b::7f00:1
		64:ff9b:1::5db8:d822 2002:c0a8:101::1`, func(t *testing.T, addr netip.AddrPort) {
		listed := Policy{PrivateHosts: list(t, "host")}
		wantRefusal(t, Policy{}.Check(ByOwner, "host", addr), "--allow-private-hosts")
		wantRefusal(t, listed.Check(ByOwner, "other", addr), "--allow-private-hosts")
		for _, policy := range []Policy{{Local: true}, listed} {
			wantRefusal(t, policy.Check(ByOwner, "host", addr), "")
			wantRefusal(t, policy.Check(ByModel, "host", addr), "--allow-private-network")
		}
		wantRefusal(t, Policy{AllowPrivateNetwork: true}.Check(ByModel, "host", addr), "")
		wantRefusal(t, Policy{AllowPrivateNetwork: true}.Check(ByOwner, "host", addr), "")
	})
}

func TestNoFlagOpensClosedAddresses(t *testing.T) {
	everything := list(t, "host, 0.0.0.0/0, ::/0")
	open := Policy{Local: true, AllowPrivateNetwork: true, PrivateHosts: everything, AllowHosts: everything}
	eachAddress(t, `169.254.169.254 169.254.170.2 100.100.100.200 168.63.129.16 192.0.0.192 fd00:ec2::254 fd00:ec2::254%1
		fd20:ce::254 fe80::1 fe80::1%eth0 0.0.0.0 0.1.2.3 :: 224.0.0.1 ff02::1 255.255.255.255 240.0.0.1 ::7f00:1
		::ffff:0:a9fe:a9fe ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe 64:ff9b:1::a9fe:a9fe 2002:a9fe:a9fe::1 2001::1`,
		func(t *testing.T, addr netip.AddrPort) {
			wantRefusal(t, open.Check(ByModel, "host", addr), "always closed")
			wantRefusal(t, open.Check(ByOwner, "host", addr), "always closed")
			wantRefusal(t, Policy{DenyHosts: everything}.Check(ByOperator, "host", addr), "")
		})
}

func TestOwnPublicAddressIsPrivate(t *testing.T) {
	policy := Policy{own: []netip.Addr{netip.MustParseAddr("93.184.216.34")}}
	eachAddress(t, "93.184.216.34 ::ffff:93.184.216.34 64:ff9b::5db8:d822", func(t *testing.T, addr netip.AddrPort) {
		wantRefusal(t, policy.Check(ByModel, "host", addr), "--allow-private-network")
	})
}

func TestLists(t *testing.T) {
	const denied, unlisted = "--outbound-deny", "--outbound-allow"
	for _, c := range []struct{ name, allow, deny, host, addr, want string }{
		{"name in any spelling", "", "Bad.example", "bad.EXAMPLE.", "93.184.216.34", denied},
		{"name before it is resolved", "", "bad.example", "bad.example", "", denied},
		{"suffix", "", "*.example", "a.b.example", "", denied},
		{"suffix excludes itself", "", "*.bad.example", "bad.example", "", ""},
		{"suffix is whole labels", "", "*.bad.example", "notbad.example", "", ""},
		{"port", "", "bad.example:443", "bad.example", "", denied},
		{"other port", "", "bad.example:80", "bad.example", "", ""},
		{"range behind a name", "", "93.184.0.0/16", "a.example", "93.184.216.34", denied},
		{"range through NAT64", "", "93.184.0.0/16", "a.example", "64:ff9b::5db8:d822", denied},
		{"mapped entry", "", "::ffff:93.184.216.34", "a.example", "93.184.216.34", denied},
		{"IPv6 range with port", "", "[2606::/16]:443", "a.example", "2606:4700::1", denied},
		{"deny beats allow", "a.example", "a.example", "a.example", "93.184.216.34", denied},
		{"allowed", "b.example\na.example", "", "a.example", "93.184.216.34", ""},
		{"unlisted before it is resolved", "a.example", "", "b.example", "", unlisted},
		{"ranges wait for the address", "93.184.0.0/16", "", "b.example", "", ""},
		{"outside the allowed range", "93.184.0.0/16", "", "b.example", "93.185.0.1", unlisted},
		{"allow does not open private", "a.example", "", "a.example", "10.0.0.1", "--allow-private-network"},
	} {
		t.Run(c.name, func(t *testing.T) {
			addr, _ := netip.ParseAddr(c.addr)
			policy := Policy{AllowHosts: list(t, c.allow), DenyHosts: list(t, c.deny)}
			wantRefusal(t, policy.Check(ByModel, c.host, netip.AddrPortFrom(addr, 443)), c.want)
		})
	}
}

func TestBadHostListsAreExplained(t *testing.T) {
	for entry, want := range map[string]string{
		"https://a.example": "not a URL", "a.example:0": "port", "a.example:70000": "port", "a.example:": "port",
		"10.0.0.0/33": "CIDR", "a.example/path": "CIDR", "10.0.0.256": "not a name", "*": "not a name",
		"a.*.example": "not a name", "a..example": "not a name", "bücher.example": "xn--", ":80": "not a name",
	} {
		_, err := ParseHostList("[::1], fine.example," + entry)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), entry) {
			t.Errorf("%s: got %v, want an error with the entry and %q", entry, err, want)
		}
	}
}
