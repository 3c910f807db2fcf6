package tool

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/wire/api"
)

// within reports whether one of entries covers value. A nil list covers everything.
func within(entries *[]string, value string, covers func(entry, value string) bool) bool {
	return entries == nil || slices.ContainsFunc(*entries, func(entry string) bool { return covers(entry, value) })
}

func coversPath(entry, path string) bool {
	return entry == "" || entry == path || strings.HasPrefix(path, entry+"/")
}

func coversHost(entry, host string) bool {
	suffix, wildcard := strings.CutPrefix(entry, "*")
	return entry == host || wildcard && strings.HasSuffix(host, suffix)
}

func equal(entry, value string) bool { return entry == value }

// CheckPath refuses a clean memory path that lies outside a run's policy.
func CheckPath(policy api.RunPolicy, path string) error {
	if within(policy.MemoryPaths, path, coversPath) {
		return nil
	}
	return fmt.Errorf("this run's policy keeps it out of ~/memory/%s; it may use only %q", path, *policy.MemoryPaths)
}

// Narrow returns the policy of a child that asks for wanted. Whatever the child
// does not name, it inherits. Tools are left to Set.Narrow.
func Narrow(parent, wanted api.RunPolicy) (api.RunPolicy, error) {
	child := parent
	for _, list := range []struct {
		name   string
		have   **[]string
		want   *[]string
		covers func(entry, value string) bool
	}{
		{"memoryPaths", &child.MemoryPaths, wanted.MemoryPaths, coversPath},
		{"hosts", &child.Hosts, wanted.Hosts, coversHost},
		{"signingKeys", &child.SigningKeys, wanted.SigningKeys, equal},
	} {
		if list.want == nil {
			continue
		}
		for _, value := range *list.want {
			if !within(*list.have, value, list.covers) {
				return api.RunPolicy{}, fmt.Errorf("policy.%s can only narrow, and %q is outside this run's own %q", list.name, value, **list.have)
			}
		}
		*list.have = list.want
	}
	return child, nil
}

// Client returns web, kept to the hosts of the call's policy at every redirect.
func (c Call) Client(web *http.Client) *http.Client {
	if c.Policy.Hosts == nil {
		return web
	}
	kept := *web
	kept.Transport = onlyHosts{*c.Policy.Hosts, web.Transport}
	return &kept
}

type onlyHosts struct {
	hosts []string
	next  http.RoundTripper
}

func (o onlyHosts) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := CheckHost(&o.hosts, request.URL.Hostname()); err != nil {
		return nil, err
	}
	return o.next.RoundTrip(request)
}

// CheckHost refuses a host that lies outside the hosts of a run's policy.
func CheckHost(hosts *[]string, host string) error {
	if host = strings.TrimRight(strings.ToLower(host), "."); !within(hosts, host, coversHost) {
		return fmt.Errorf("this run's policy keeps it from the host %s; it may reach only %q", host, *hosts)
	}
	return nil
}
