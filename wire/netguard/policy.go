// Package netguard decides which network addresses the server may connect to,
// and supplies the HTTP client that enforces the decision.
//
// The answer depends on who chose the address. It is given for the address
// being dialled, after name resolution and after every redirect, so neither
// DNS rebinding nor an unusual spelling of an IP address gets around it.
//
// Not for import outside this module.
package netguard

import (
	"fmt"
	"net/netip"
	"slices"
)

// Chooser says who picked an address. The zero value is the least trusted.
type Chooser int

const (
	// ByModel is an address from a model's output, such as a page to read.
	ByModel Chooser = iota
	// ByOwner is an address that an account configured, such as a provider.
	ByOwner
	// ByOperator is an address from the server's own configuration. It is always reachable.
	ByOperator
)

// Policy is the operator's outbound policy. The zero value allows the public
// internet and nothing else.
type Policy struct {
	// Local lets owners reach private addresses, as a local server does.
	Local bool
	// AllowPrivateNetwork lets both owners and models reach private addresses.
	AllowPrivateNetwork bool
	// PrivateHosts are the private hosts that owners may reach on a public server.
	PrivateHosts HostList
	// AllowHosts, unless empty, refuses every host that it does not list.
	// It only narrows: listing a private host here does not open it.
	AllowHosts HostList
	// DenyHosts are refused whatever the other fields say.
	DenyHosts HostList

	// own holds the machine's addresses, which count as private. The dialer
	// fills it for each connection, since interfaces come and go.
	own []netip.Addr
}

// Refusal is the error for a connection that the policy forbids. Trying again cannot help.
type Refusal struct {
	// Host is the name or address that was asked for.
	Host string
	// Reason says why, and names the flag that decides it if there is one.
	Reason string
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("connection to %s refused by the outbound policy: %s", r.Host, r.Reason)
}

// Check returns a *Refusal unless chooser may reach host at addr. It does no I/O.
//
// Before a name is resolved, pass the zero netip.Addr with the port: Check then
// refuses only what no address could make acceptable.
func (p Policy) Check(chooser Chooser, host string, addr netip.AddrPort) error {
	if chooser == ByOperator {
		return nil
	}
	to := destination{name: canonicalName(host), addr: addr.Addr().WithZone("").Unmap(), port: addr.Port()}
	if reason := p.objection(chooser, to); reason != "" {
		return &Refusal{Host: host, Reason: reason}
	}
	return nil
}

// destination is a connection's target in canonical form. Its address is
// invalid until the name is resolved.
type destination struct {
	name string
	addr netip.Addr
	port uint16
}

// objection never quotes the resolved address, which would let an account map internal DNS.
func (p Policy) objection(chooser Chooser, to destination) string {
	resolved := to.addr.IsValid()
	if p.DenyHosts.matches(to) {
		return "--outbound-deny lists it"
	}
	if resolved && isClosed(to.addr) {
		return "link-local, cloud metadata, multicast, unspecified and reserved addresses are always closed"
	}
	decidable := resolved || !p.AllowHosts.hasAddresses()
	if decidable && !p.AllowHosts.Empty() && !p.AllowHosts.matches(to) {
		return "--outbound-allow does not list it"
	}
	if !resolved || p.AllowPrivateNetwork || !p.isPrivate(to.addr) {
		return ""
	}
	if chooser != ByOwner {
		return "it is a private address; the operator can open those with --allow-private-network"
	}
	if p.Local || p.PrivateHosts.matches(to) {
		return ""
	}
	return "it is a private address; the operator can list it in --allow-private-hosts, or open them all with --allow-private-network"
}

func (p Policy) isPrivate(addr netip.Addr) bool {
	return isPrivate(addr) || slices.Contains(p.own, addr) || slices.Contains(p.own, carried(addr))
}
