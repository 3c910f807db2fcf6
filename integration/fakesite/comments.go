package fakesite

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
)

func byTime[T Blob](a, b T) int {
	return cmp.Or(cmp.Compare(a.header().TS, b.header().TS), cmp.Compare(a.header().CID, b.header().CID))
}

func oldest[T Blob](versions []T) T { return slices.MinFunc(versions, byTime) }

func newest[T Blob](versions []T) T { return slices.MaxFunc(versions, byTime) }

// Comments returns the latest version of each comment on a document, oldest
// first. Deleted ones are left out.
func (s *Site) Comments(hmURL string) []*Comment {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.discussion(must(parseURL(hmURL)).address)
}

func (s *Site) discussion(at address) []*Comment {
	var live []*Comment
	for _, versions := range s.comments {
		if comment := newest(versions); comment.address() == at && len(comment.Body) > 0 {
			live = append(live, comment)
		}
	}
	slices.SortFunc(live, func(a, b *Comment) int { return byTime(oldest(s.comments[a.Record]), oldest(s.comments[b.Record])) })
	return live
}

func (s *Site) recordOf(comment Link) string {
	if found := blobAt[*Comment](s, comment); found != nil {
		return found.Record
	}
	return ""
}

func (s *Site) commentJSON(c *Comment, writeTime func(int64) any) object {
	return object{"id": c.Record, "version": c.CID, "author": c.Signer, "capability": "", "content": c.Content(),
		"targetAccount": c.Space, "targetPath": c.Path, "targetVersion": versionOf(c.Version),
		"replyParent": s.recordOf(c.ReplyParent), "replyParentVersion": c.ReplyParent,
		"threadRoot": s.recordOf(c.ThreadRoot), "threadRootVersion": c.ThreadRoot,
		"createTime": writeTime(oldest(s.comments[c.Record]).TS), "updateTime": writeTime(c.TS), "visibility": visibilityName(c.Visibility)}
}

func (s *Site) answerComment(query url.Values) (any, error) {
	id := text(query, "__value")
	comment := blobAt[*Comment](s, Link(id))
	if versions := s.comments[id]; len(versions) > 0 {
		comment = newest(versions)
	}
	switch {
	case comment == nil:
		return nil, fmt.Errorf("[not_found] comment %s not found", id)
	case len(comment.Body) == 0:
		return nil, fmt.Errorf("[not_found] rpc error: code = NotFound desc = comment %s has been deleted", id)
	}
	// Under this key alone, a real site loses the attributes of blocks.
	answer, content := s.commentJSON(comment, secondsAndNanos), comment.Content()
	Walk(content, func(block Block) { clear(block.Attributes) })
	answer["content"] = content
	return answer, nil
}

func (s *Site) answerListComments(query url.Values) (any, error) {
	var target struct {
		UID  UID
		Path []string
	}
	if json.Unmarshal([]byte(query.Get("targetId")), &target) != nil || target.UID == "" {
		return nil, errors.New("targetId must be an unpacked id")
	}
	at := address{space: target.UID}
	for _, segment := range target.Path {
		at.path += "/" + segment
	}
	comments, authors := []object{}, map[UID]object{}
	for _, comment := range s.discussion(at) {
		comments = append(comments, s.commentJSON(comment, rfc3339))
		if account, found := s.account(comment.Signer); found {
			authors[comment.Signer] = account
		}
	}
	return object{"comments": comments, "authors": authors}, nil
}

// replyCount counts the comments that answer c or lie in its thread, deleted or not.
func (s *Site) replyCount(c *Comment) int {
	count := 0
	for _, versions := range s.comments {
		if first := oldest(versions); s.recordOf(first.ReplyParent) == c.Record || s.recordOf(first.ThreadRoot) == c.Record {
			count++
		}
	}
	return count
}
