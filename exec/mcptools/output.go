package mcptools

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/seed-agents/seed-agents/schema/attachments"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/llm"
	"github.com/seed-agents/seed-agents/wire/mcpclient"
)

const (
	maxArgumentChars = 80
	maxFiles         = 16
	maxNotes         = 8
	maxErrorBytes    = 256 << 10
	maxLabelChars    = 120
)

// output has its short fields first, since a model reads only the start of a long one.
type output struct {
	Summary    string          `json:"summary"`
	Argument   string          `json:"argument,omitempty"`
	DurationMs int64           `json:"durationMs"`
	ImageCount int             `json:"images,omitempty"`
	Files      []file          `json:"files,omitempty"`
	Notes      []string        `json:"notes,omitempty"`
	Text       string          `json:"text,omitempty"`
	Result     json.RawMessage `json:"result,omitempty"`
	Resources  []resource      `json:"resources,omitempty"`

	shown []llm.Image
}

// Images implements tool.Illustrated.
func (o *output) Images() []llm.Image { return o.shown }

// file is an image, a sound or a resource's bytes, kept as an attachment of the session.
type file struct {
	Address      string `json:"address"`
	MimeType     string `json:"mimeType,omitempty"`
	Size         int64  `json:"size"`
	ShownAsImage bool   `json:"shownAsImage,omitempty"`
}

// resource is a link, or a text with its address.
type resource struct {
	URI         string `json:"uri"`
	Name        string `json:"name,omitempty"`
	MimeType    string `json:"mimeType,omitempty"`
	Description string `json:"description,omitempty"`
	Text        string `json:"text,omitempty"`
}

func (a *attempt) outputOf(ctx context.Context, result mcpclient.Result, elapsed time.Duration) (any, error) {
	var texts []string
	for _, part := range result.Content {
		if part.Type == "text" {
			texts = append(texts, part.Text)
		}
	}
	o := &output{Summary: a.tool.RemoteName, Argument: firstArgument(a.call.Input), DurationMs: elapsed.Milliseconds(), Text: strings.Join(texts, "\n")}
	if result.IsError {
		return nil, errors.New(cliptext.Bytes(cmp.Or(o.Text, string(result.StructuredContent), "the tool failed without saying why"), maxErrorBytes))
	}
	if o.Argument != "" {
		o.Summary += " · " + strings.Join(strings.Fields(o.Argument), " ")
	}
	// The tool has run, so what cannot be passed on is a note and not an error.
	if o.Result = result.StructuredContent; !fitsARecord(string(o.Result)) {
		o.Result, o.Text = nil, cmp.Or(o.Text, string(o.Result))
		o.note("The structured result nests too deeply to be passed on as data.")
	}
	for _, part := range result.Content {
		a.add(ctx, o, part)
	}
	return o, nil
}

func (a *attempt) add(ctx context.Context, o *output, part mcpclient.Content) {
	switch embedded := part.Resource; {
	case part.Type == "text":
	case part.Type == "image" || part.Type == "audio":
		if part.Type == "image" {
			o.ImageCount++
		}
		a.addFile(ctx, o, part.Type, part.MimeType, part.Data)
	case part.Type == "resource_link":
		o.Resources = append(o.Resources, resource{URI: part.URI, Name: part.Name, MimeType: part.MimeType, Description: part.Description})
	case part.Type == "resource" && embedded != nil && embedded.Blob != "":
		a.addFile(ctx, o, path.Base(embedded.URI), embedded.MimeType, embedded.Blob)
	case part.Type == "resource" && embedded != nil:
		o.Resources = append(o.Resources, resource{URI: embedded.URI, MimeType: embedded.MimeType, Text: embedded.Text})
	default:
		o.note(fmt.Sprintf("A part of the unknown type %q was left out.", cliptext.Headline(part.Type, maxLabelChars)))
	}
}

func (o *output) note(text string) {
	if len(o.Notes) < maxNotes && !slices.Contains(o.Notes, text) {
		o.Notes = append(o.Notes, text)
	}
}

func (a *attempt) addFile(ctx context.Context, o *output, name, mimeType, encoded string) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	switch {
	case err != nil:
		err = errors.New("it is not valid base64")
	case a.call.SessionID == "":
		err = errors.New("a script has no session to attach it to")
	case len(o.Files) == maxFiles:
		err = fmt.Errorf("a result keeps at most %d", maxFiles)
	default:
		err = a.attach(ctx, o, name, cliptext.Headline(mimeType, maxLabelChars), data)
	}
	if err != nil {
		o.note("A file was left out: " + err.Error())
	}
}

// attach commits ahead of the result. A repeat of the call finds the same bytes already there.
func (a *attempt) attach(ctx context.Context, o *output, name, mimeType string, data []byte) error {
	session := attachments.Of{Owner: a.call.Account, SessionID: a.call.SessionID, QuotaMiB: a.QuotaMiB, ByTool: true}
	staged, err := files.Stage(ctx, a.DB, files.Quota{Account: session.Owner, MiB: a.QuotaMiB}, bytes.NewReader(data))
	if err != nil {
		return err
	}
	defer staged.Discard(a.DB)
	sum := sha256.Sum256(data)
	id, imageType := hex.EncodeToString(sum[:]), attachments.ImageTypeOf(data)
	kept := file{Address: "attachment:" + id, MimeType: cmp.Or(imageType, mimeType), Size: staged.Size, ShownAsImage: imageType != "" && a.call.Vision}
	if err := a.DB.Write(ctx, func(tx *database.Tx) error {
		_, err := session.Add(tx, id, name, kept.MimeType, staged)
		return err
	}); err != nil {
		return err
	}
	if o.Files = append(o.Files, kept); kept.ShownAsImage {
		o.shown = append(o.shown, llm.Image{MimeType: imageType, Ref: id})
	}
	return nil
}

// firstArgument is the call's first short text, which labels its row in a chat.
func firstArgument(input json.RawMessage) string {
	for _, value := range gjson.ParseBytes(input).ForEach {
		if text := strings.TrimSpace(value.Str); text != "" && utf8.RuneCountInString(text) <= maxArgumentChars {
			return text
		}
	}
	return ""
}
