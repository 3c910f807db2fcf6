package fakesite

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// RegisterDomain makes GetDomain give an account for a host name.
func (s *Site) RegisterDomain(host, account string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.domains[host] = account
}

// ServeSpace puts an account's documents at the site's own paths, where OPTIONS names them.
func (s *Site) ServeSpace(account string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.space = UID(account)
}

func (s *Site) answerGetDomain(query url.Values) (any, error) {
	host := text(query, "domain")
	if s.domains[host] == "" {
		return nil, fmt.Errorf("[not_found] domain not found: %s", host)
	}
	return object{"domain": host, "registeredAccountUid": s.domains[host], "isGateway": false}, nil
}

func (s *Site) serveOptions(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if doc, err := s.document(address{s.space, strings.TrimSuffix(r.URL.Path, "/")}, ""); err == nil {
		w.Header().Set("X-Hypermedia-Id", strings.ReplaceAll(url.QueryEscape(doc.URL), "+", "%20"))
		w.Header().Set("X-Hypermedia-Version", doc.Version)
	}
}
