package fakesite

import (
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"time"
)

func (s *Site) answerQuery(query url.Values) (any, error) {
	var includes []struct {
		Space      UID
		Path, Mode string
	}
	if json.Unmarshal([]byte(query.Get("includes")), &includes) != nil || len(includes) != 1 {
		return nil, errors.New("includes must hold exactly one entry")
	}
	parent, mode := address{includes[0].Space, strings.TrimSuffix("/"+strings.TrimPrefix(includes[0].Path, "/"), "/")}, includes[0].Mode
	if mode != "Children" && mode != "AllDescendants" {
		return nil, errors.New("mode must be Children or AllDescendants")
	}
	all, results := s.documents(), []object{}
	for _, doc := range all {
		if doc.at.childOf(parent) || (mode == "AllDescendants" && doc.at != parent && doc.at.within(parent)) {
			results = append(results, s.directoryEntry(doc, all))
		}
	}
	return object{"in": parent.builtID(""), "mode": mode, "results": results}, nil
}

func (a address) childOf(parent address) bool {
	return a.within(parent) && len(a.segments()) == len(parent.segments())+1
}

func (s *Site) directoryEntry(doc *Document, all []*Document) object {
	children := 0
	for _, other := range all {
		if other.at.childOf(doc.at) {
			children++
		}
	}
	comments := s.discussion(doc.at)
	activity := object{"commentCount": len(comments), "childrenCount": children, "isUnread": false,
		"latestChangeTime": secondsAndNanos(doc.updated()), "latestCommentId": "", "latestCommentTime": nil}
	if len(comments) > 0 {
		last := comments[len(comments)-1]
		activity["latestCommentId"], activity["latestCommentTime"] = last.Record, secondsAndNanos(last.TS)
	}
	id := doc.at.builtID(doc.Version)
	id["latest"] = true
	return object{"type": "document", "id": id, "path": doc.at.segments(), "authors": doc.authors(), "metadata": doc.Metadata,
		"createTime": secondsAndNanos(doc.created()), "updateTime": secondsAndNanos(doc.updated()),
		"sortTime": time.UnixMilli(doc.created()).UTC().Format("2006-01-02T15:04:05.000Z"),
		"genesis":  doc.genesis, "version": doc.Version, "generationInfo": doc.generationInfo(), "breadcrumbs": s.breadcrumbs(doc.at),
		"activitySummary": activity, "redirectInfo": nil, "firstImageInContent": "", "visibility": visibilityName(doc.visibility)}
}

// breadcrumbs describe the documents above an address, from the home document down.
func (s *Site) breadcrumbs(at address) []object {
	crumbs, above := []object{}, address{space: at.space}
	for _, segment := range at.segments() {
		crumb := object{"name": "", "path": above.path, "isMissing": true}
		if doc, err := s.document(above, ""); err == nil {
			crumb["name"], crumb["isMissing"] = doc.Metadata["name"], false
		}
		crumbs = append(crumbs, crumb)
		above.path += "/" + segment
	}
	return crumbs
}
