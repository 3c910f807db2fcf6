package hmread

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
	"github.com/seed-agents/seed-agents/wire/markdown"
)

// maxListed is the most documents that a query block shows.
const maxListed = 100

// blockQuery is the query attribute of a block.
type blockQuery struct {
	Includes []struct{ Space, Path, Mode string }
	Sort     []struct {
		Term    string
		Reverse bool
	}
	Limit site.Int
}

// query lists what a query block finds. It sorts and limits by itself, since sites differ in that.
func (r *resolver) query(ctx context.Context, space string, attribute any) (shown, error) {
	var q blockQuery
	encoded, _ := json.Marshal(attribute) // It came from JSON.
	if json.Unmarshal(encoded, &q) != nil || len(q.Includes) == 0 {
		return shown{}, errors.New("it does not say what to list")
	}
	include := q.Includes[0]
	parent, ok := parseLink("hm://" + cmp.Or(include.Space, space) + "/" + include.Path)
	if !ok {
		return shown{}, errors.New("it names no account")
	}
	documents, err := r.site.Query(ctx, parent, include.Mode == "AllDescendants")
	if err != nil {
		return shown{}, err
	}
	slices.SortFunc(documents, q.compare)
	listed := first(documents, int(min(cmp.Or(max(q.Limit, 0), maxListed), maxListed)))

	items := paragraph("")
	items.Attributes = map[string]any{"childrenType": "Unordered"}
	for _, d := range listed {
		item := paragraph(titleOf(d.Metadata, d.ID()))
		item.Annotations = []markdown.Annotation{{Type: "Link", Starts: []int{0}, Ends: []int{utf8.RuneCountInString(item.Text)}, Link: d.ID().String()}}
		items.Children = append(items.Children, item)
	}
	title := fmt.Sprintf("%d of %s below %s", len(listed), count(len(documents), "document", "documents"), parent)
	return shown{Embed: markdown.Embed{Title: title, Blocks: []*markdown.Block{items}}}, nil
}

// compare puts names and paths in ascending order, and times newest first.
func (q blockQuery) compare(a, b site.Document) int {
	term, direction := "", 1
	if len(q.Sort) > 0 {
		if term = strings.ToLower(q.Sort[0].Term); q.Sort[0].Reverse {
			direction = -1
		}
	}
	var order int
	switch term {
	case "title", "name":
		order = strings.Compare(strings.ToLower(a.Metadata.Text("name")), strings.ToLower(b.Metadata.Text("name")))
	case "path":
	case "createtime", "created":
		order = b.CreateTime.Compare(a.CreateTime.Time)
	default:
		order = b.UpdateTime.Compare(a.UpdateTime.Time)
	}
	return direction * cmp.Or(order, strings.Compare(a.Path, b.Path))
}
